// The solvers in Node, with the ode-rk4 package. Run `npm install` in this folder first.
//
//   nnlv check -- node lv_node.cjs
const integrator = require("ode-rk4");
const { serve } = require("../../nnlv_ref/guard/starters/nnlv_serve.cjs");

function rhs({ r, g, A, u, t }) {
  return u.map((ui, i) => ui * A[i].reduce((sum, a, j) => sum + a * u[j], r[i] + (g ? g[i] * t : 0)));
}

// ode-rk4 updates its state in place, so it gets a copy, and each row is a copy too.
function start(model, u0, t0, h) {
  return integrator([...u0], (du, u, t) => Object.assign(du, rhs({ ...model, u, t })), t0, h);
}

function rk4({ u0, t0 = 0, h, steps, ...model }) {
  const run = start(model, u0, t0, h);
  return [u0, ...Array.from({ length: steps }, () => [...run.step().y])];
}

function simulate({ u0, t, ...model }) {
  const rows = [u0];
  for (let k = 1; k < t.length; k++) {
    const steps = Math.ceil((t[k] - t[k - 1]) / 0.01);
    rows.push(start(model, rows[k - 1], t[k - 1], (t[k] - t[k - 1]) / steps).steps(steps).y);
  }
  return rows;
}

serve({ rhs, rk4, rk4_forced: rk4, simulate });

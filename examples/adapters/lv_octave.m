function lv_octave(varargin)
% Every operation, both papers' methods included, in the language that Octave and MATLAB share.
%
%   nnlv check -- octave-cli --quiet --eval lv_octave
%   lv_octave('requests.jsonl', 'answers.jsonl')        in MATLAB, between --export and --answers
  addpath(fullfile(fileparts(mfilename('fullpath')), '..', '..', 'nnlv_ref', 'guard', 'starters'));
  ops.rhs = @(a) a.u .* (a.r + a.A * a.u);
  ops.jacobian = @(a) diag(a.r + a.A * a.u) + a.u .* a.A;
  ops.equilibrium = @(a) -a.A \ a.r;
  ops.eigenvalues = @(a) pairs(eig((-a.A \ a.r) .* a.A));
  ops.rk4 = @(a) march(a.r, 0, a.A, a.u0, 0, a.h, a.steps);
  ops.rk4_forced = @(a) march(a.r, a.g, a.A, a.u0, a.t0, a.h, a.steps);
  ops.simulate = @simulate;
  ops.fit_gradient = @(a) regress(@(i) a.u(:, i) .* terms(a.u), a.du);
  ops.fit_integral = @(a) regress(@(i) areas(a.t, a.u(:, i) .* terms(a.u)), diff(a.u));
  ops.fit_log_integral = @(a) regress(@(i) areas(a.t, terms(a.u)), diff(log(a.u)));
  ops.fit_log_difference = @(a) regress(@(i) terms(a.u(1:end - 1, :)), diff(log(a.u)) ./ diff(a.t));
  ops.rmse = @(a) sqrt(mean((a.observed - a.predicted) .^ 2, 1));
  ops.network = @network;
  ops.network_gradient = @backpropagate;
  ops.adam = @adam;
  ops.block_bootstrap = @bootstrap;
  ops.fit_network = @fit_network;
  ops.train = @train;
  ops.differences = @differences;
  ops.fit_ridge = @fit_ridge;
  ops.fit_trajectory = @(a) fit_trajectory(a, ops.fit_log_integral(a));
  ops.evaluate = @(a) evaluate(a, ops);
  ops.ffnn2hl = @(a) ffnn2hl(a, ops);
  ops.algorithm1 = @(a) algorithm1(a, ops);
  nnlv_serve(ops, varargin{:});
end

function rows = pairs(z)
  rows = [real(z), imag(z)];
end

function rows = march(r, g, A, u, t0, h, steps)
  rows = repmat(u', steps + 1, 1);
  for k = 1:steps
    rate = r + g * (t0 + (k - 1) * h);
    k1 = u .* (rate + A * u);
    v = u + h / 2 * k1;
    k2 = v .* (rate + g * h / 2 + A * v);
    v = u + h / 2 * k2;
    k3 = v .* (rate + g * h / 2 + A * v);
    v = u + h * k3;
    u = u + h * (k1 + 2 * k2 + 2 * k3 + v .* (rate + g * h + A * v)) / 6;
    rows(k + 1, :) = u;
  end
end

function rows = simulate(a)
  [~, rows] = ode45(@(t, u) u .* (a.r + a.A * u), a.t, a.u0, odeset('RelTol', 1e-6, 'AbsTol', 1e-6));
end

function X = terms(u)
  X = [ones(size(u, 1), 1), u];
end

function X = areas(t, f)
  X = diff(t) .* (f(1:end - 1, :) + f(2:end, :)) / 2;
end

function fit = regress(design, targets)
  n = size(targets, 2);
  rows = zeros(n, n + 1);
  for i = 1:n
    rows(i, :) = pinv(design(i)) * targets(:, i);  % on shares the design is singular
  end
  fit = struct('r', rows(:, 1), 'A', rows(:, 2:end));
end

function [out, inputs] = network(a)
  inputs = {a.t'};
  slope = ones(size(a.t'));
  for k = 1:numel(a.weights) - 1
    inputs{k + 1} = tanh(a.weights{k} * inputs{k} + a.biases{k});
    slope = (1 - inputs{k + 1} .^ 2) .* (a.weights{k} * slope);
  end
  out = struct('u', (a.weights{end} * inputs{end} + a.biases{end})', 'du', (a.weights{end} * slope)');
end

function gradient = backpropagate(a)
  [out, inputs] = network(a);
  delta = (out.u - a.target)';
  for k = numel(a.weights):-1:1
    gradient.weights{k} = delta * inputs{k}';
    gradient.biases{k} = sum(delta, 2);
    delta = (1 - inputs{k} .^ 2) .* (a.weights{k}' * delta);
  end
end

function rows = adam(a)
  k = (1:size(a.gradients, 1))';
  m = filter(0.1, [1, -0.9], a.gradients, [], 1) ./ (1 - 0.9 .^ k);
  v = filter(0.001, [1, -0.999], a.gradients .^ 2, [], 1) ./ (1 - 0.999 .^ k);
  rows = a.w0' - a.lr * cumsum(m ./ (sqrt(v) + 1e-8), 1);
end

function layers = train(a)
% Each layer is held as [W b], with its own moments m and v, since every statement costs an interpreter time.
  depth = numel(a.weights);
  P = cellfun(@(W, b) [W, b], a.weights(:), a.biases(:), 'UniformOutput', false);
  m = cellfun(@(x) 0 * x, P, 'UniformOutput', false);
  v = m;
  one = ones(1, numel(a.t));
  inputs = {[a.t'; one]};
  for epoch = 1:a.epochs
    for k = 1:depth - 1
      inputs{k + 1} = [tanh(P{k} * inputs{k}); one];
    end
    delta = P{depth} * inputs{depth} - a.target';
    for k = depth:-1:1
      g = delta * inputs{k}';
      delta = (1 - inputs{k} .^ 2) .* (P{k}' * delta);
      delta = delta(1:end - 1, :);
      m{k} = 0.9 * m{k} + 0.1 * g;
      v{k} = 0.999 * v{k} + 0.001 * g .^ 2;
      P{k} = P{k} - a.lr / (1 - 0.9 ^ epoch) * m{k} ./ (sqrt(v{k} / (1 - 0.999 ^ epoch)) + 1e-8);
    end
  end
  layers.weights = cellfun(@(x) x(:, 1:end - 1), P, 'UniformOutput', false);
  layers.biases = cellfun(@(x) x(:, end), P, 'UniformOutput', false);
end

function output = learn(a, weights, biases, inputs, target, times)
% Train a network at a's rate and epochs, and give its output at `times`.
  layers = train(struct('weights', {weights}, 'biases', {biases}, 't', inputs, 'target', target, ...
                        'lr', a.lr, 'epochs', a.epochs));
  layers.t = times;
  out = network(layers);
  output = out.u;
end

function fit = ffnn2hl(a, ops)
% The telecom paper's method: smooth with a network, take forward differences, and match gradients.
  rows = (0:numel(a.t) - 1)';
  centre = mean(a.u, 1);
  scale = std(a.u, 0, 1);
  states = centre + scale .* learn(a, a.weights, a.biases, rows, (a.u - centre) ./ scale, rows);
  fit = ops.fit_gradient(struct('u', states(1:end - 1, :), 'du', diff(states) ./ diff(a.t)));
  fit.states = states;
end

function fit = algorithm1(a, ops)
% The crypto paper's Algorithm 1, steps 5-20. The samples' rows, and `best`, count from zero.
  t = a.t(1:a.train_rows);
  u = a.u(1:a.train_rows, :);
  target = differences(struct('t', t, 'u', u, 'scheme', 'central'));
  for b = 1:size(a.samples, 1)
    rows = a.samples(b, :)' + 1;
    slopes{b} = learn(a, a.weights{b}, a.biases{b}, t(rows), target(rows, :), t);
    misfit = cumsum([u(1, :); areas(t, slopes{b})], 1) - u;
    out_of_bag = setdiff(1:a.train_rows, rows);
    costs(b) = mean(sum(misfit(out_of_bag, :) .^ 2, 2));
  end
  [~, best] = min(costs);
  fit = ops.fit_gradient(struct('u', u, 'du', slopes{best}));
  fit.best = best - 1;
  predicted = run_rows(fit.r, fit.A, a.u(1, :), a.t, 1);
  test = a.train_rows + 1:numel(a.t);
  fit.rmse = ops.rmse(struct('observed', a.u(test, :), 'predicted', predicted(test, :)));
end

function du = differences(a)
  rows = numel(a.t);
  before = 1:rows - 1;
  after = 2:rows;
  if strcmp(a.scheme, 'central')
    before = [1, before];
    after = [after, rows];
  end
  du = (a.u(after, :) - a.u(before, :)) ./ (a.t(after) - a.t(before));
end

function fit = fit_ridge(a)
  k = find(diff(a.subject) == 0);
  X = terms(a.u(k, :));
  rates = log(a.u(k + 1, :) ./ a.u(k, :)) ./ (a.t(k + 1) - a.t(k));
  rows = ((X' * X + a.penalty * eye(size(X, 2))) \ (X' * rates))';
  fit = struct('r', rows(:, 1), 'A', rows(:, 2:end));
end

function rows = run_rows(r, A, u0, t, steps)
  rows = u0;
  for h = diff(t)'
    part = march(r, 0, A, rows(end, :)', 0, h / steps, steps);
    rows(end + 1, :) = part(end, :);
  end
end

function fit = fit_trajectory(a, guess)
% Levenberg and Marquardt's method, from the log-integral estimate.
  misfit = @(p) reshape(run_rows(p(:, 1), p(:, 2:end), a.u(1, :), a.t, 2) - a.u, [], 1);
  p = [guess.r, guess.A];
  damping = 1e-3;
  for iteration = 1:100
    e = misfit(p);
    J = zeros(numel(e), numel(p));
    for k = 1:numel(p)
      moved = p;
      moved(k) = p(k) + 1e-7;
      J(:, k) = (misfit(moved) - e) / 1e-7;
    end
    for attempt = 1:20
      trial = p - reshape((J' * J + damping * diag(sum(J .^ 2))) \ (J' * e), size(p));
      gain = 1 - sum(misfit(trial) .^ 2) / sum(e .^ 2);
      if gain > 0
        p = trial;
        damping = damping / 10;
        break
      end
      damping = damping * 10;
    end
    if ~(gain > 1e-6)
      break
    end
  end
  fit = struct('r', p(:, 1), 'A', p(:, 2:end));
end

function fit = evaluate(a, ops)
  first = struct('t', a.t(1:a.train_rows), 'u', a.u(1:a.train_rows, :));
  fit = feval(ops.(['fit_' strrep(a.method, '-', '_')]), first);
  rows = run_rows(fit.r, fit.A, a.u(1, :), a.t, 1);
  scored = mod(a.train_rows, numel(a.t)) + 1:numel(a.t);
  fit.rmse = ops.rmse(struct('observed', a.u(scored, :), 'predicted', rows(scored, :)));
end

function rows = bootstrap(a)
  rng(a.seed);
  starts = randi(a.n - a.block + 1, a.replicates, ceil(a.n / a.block)) - 1;
  rows = starts(:, ceil((1:a.n) / a.block)) + mod(0:a.n - 1, a.block);
end

function fit = fit_network(a)
% One wide hidden layer with random weights, so that training the output layer is a regression.
  rng(a.seed);
  W = (1 + 2 * rand(40, 1)) / std(a.t);
  b = -W .* linspace(a.t(1), a.t(end), 40)';
  solution = pinv(terms(tanh(a.t * W' + b')), 1e-6) * a.u;
  out = network(struct('weights', {{W, solution(2:end, :)'}}, 'biases', {{b, solution(1, :)'}}, 't', a.t));
  fit = regress(@(i) out.u(:, i) .* terms(out.u), out.du);
end

# Both papers' methods and their parts, in Julia with its standard library alone.
#
#   nnlv check -- julia lv_julia.jl
using LinearAlgebra
using Random
using Statistics

include(joinpath(@__DIR__, "..", "..", "nnlv_ref", "guard", "starters", "nnlv_serve.jl"))

rhs(r, A, u) = u .* (r + A * u)
jacobian(r, A, u) = diagm(r + A * u) + u .* A
equilibrium(r, A) = -(A \ r)

function eigenvalues(r, A)
    values = eigvals(jacobian(r, A, equilibrium(r, A)))
    return [real(values) imag(values)]
end

"Classical RK4 for du/dt = f(t, u), with one step from each time to the next."
function rk4(f, u, times)
    rows = zeros(length(times), length(u))
    rows[1, :] = u
    for k in 2:length(times)
        t = times[k-1]
        h = times[k] - t
        k1 = f(t, u)
        k2 = f(t + h / 2, u + h / 2 * k1)
        k3 = f(t + h / 2, u + h / 2 * k2)
        k4 = f(t + h, u + h * k3)
        u = u + h / 6 * (k1 + 2k2 + 2k3 + k4)
        rows[k, :] = u
    end
    return rows
end

rmse(observed, predicted) = vec(sqrt.(mean((observed - predicted) .^ 2, dims = 1)))

terms(u) = [ones(size(u, 1)) u]
areas(t, f) = diff(t) .* (f[1:end-1, :] + f[2:end, :]) / 2

"One regression a species: `design(i)` against column i of the targets."
function regress(design, targets)
    rows = reduce(hcat, [design(i) \ targets[:, i] for i in axes(targets, 2)])'
    return (r = rows[:, 1], A = rows[:, 2:end])
end

fit_gradient(u, du) = regress(i -> u[:, i] .* terms(u), du)
fit_integral(t, u) = regress(i -> areas(t, u[:, i] .* terms(u)), diff(u, dims = 1))
fit_log_integral(t, u) = regress(i -> areas(t, terms(u)), diff(log.(u), dims = 1))

function differences(t, u, scheme)
    before = collect(1:length(t)-1)
    after = before .+ 1
    if scheme == "central"
        before = [1; before]
        after = [after; length(t)]
    end
    return (u[after, :] - u[before, :]) ./ (t[after] - t[before])
end

"The input of each layer, with a column for each time."
function layer_inputs(weights, biases, t)
    inputs = [Matrix(t')]
    for k in 1:length(weights)-1
        push!(inputs, tanh.(weights[k] * inputs[k] .+ biases[k]))
    end
    return inputs
end

function network(weights, biases, t)
    inputs = layer_inputs(weights, biases, t)
    slope = ones(1, length(t))
    for k in 2:length(weights)
        slope = (1 .- inputs[k] .^ 2) .* (weights[k-1] * slope)
    end
    u = weights[end] * inputs[end] .+ biases[end]
    return (u = Matrix(u'), du = Matrix((weights[end] * slope)'))
end

function network_gradient(weights, biases, t, target)
    inputs = layer_inputs(weights, biases, t)
    gradient = (weights = similar(weights), biases = similar(biases))
    delta = weights[end] * inputs[end] .+ biases[end] .- target'
    for k in length(weights):-1:1
        gradient.weights[k] = delta * inputs[k]'
        gradient.biases[k] = vec(sum(delta, dims = 2))
        delta = (1 .- inputs[k] .^ 2) .* (weights[k]' * delta)
    end
    return gradient
end

"Step number `step` of Adam, which changes the parameters p and their moments m and v."
function adam_step!(p, m, v, g, lr, step)
    @. m = 0.9 * m + 0.1 * g
    @. v = 0.999 * v + 0.001 * g^2
    @. p -= lr * m / (1 - 0.9^step) / (sqrt(v / (1 - 0.999^step)) + 1e-8)
    return p
end

function adam(w, gradients, lr)
    m, v = zero(w), zero(w)
    return [copy(adam_step!(w, m, v, gradients[k, :], lr, k)) for k in axes(gradients, 1)]
end

function train(weights, biases, t, target, lr, epochs)
    parameters = Any[weights; biases]  # the same arrays, which the steps change
    m, v = zero.(parameters), zero.(parameters)
    for epoch in 1:epochs
        gradient = network_gradient(weights, biases, t, target)
        adam_step!.(parameters, m, v, Any[gradient.weights; gradient.biases], lr, epoch)
    end
    return (; weights, biases)
end

function block_bootstrap(n, block, replicates, seed)
    rng = Xoshiro(seed)
    sample() = [start + k for start in rand(rng, 0:n-block, cld(n, block)) for k in 0:block-1][1:n]
    return [sample() for _ in 1:replicates]
end

"The telecom paper's method: smooth with a network, take forward differences, and match gradients."
function ffnn2hl(t, u, weights, biases, lr, epochs)
    clock = collect(0.0:length(t)-1)
    centre, scale = mean(u, dims = 1), std(u, dims = 1)
    train(weights, biases, clock, (u .- centre) ./ scale, lr, epochs)
    states = centre .+ scale .* network(weights, biases, clock).u
    return (; states, fit_gradient(states[1:end-1, :], differences(t, states, "forward"))...)
end

"The crypto paper's Algorithm 1, steps 5-20. `samples` and `best` count from zero."
function algorithm1(t, u, train_rows, samples, weights, biases, lr, epochs)
    times, observed = t[1:train_rows], u[1:train_rows, :]
    target = differences(times, observed, "central")
    slopes, costs = Matrix{Float64}[], Float64[]
    for b in axes(samples, 1)
        rows = samples[b, :] .+ 1
        train(weights[b], biases[b], times[rows], target[rows, :], lr, epochs)
        push!(slopes, network(weights[b], biases[b], times).u)
        shares = cumsum([observed[1:1, :]; areas(times, slopes[b])], dims = 1)
        out_of_bag = setdiff(1:train_rows, rows)
        push!(costs, mean((shares - observed)[out_of_bag, :] .^ 2))
    end
    best = argmin(costs)
    r, A = fit_gradient(observed, slopes[best])
    predicted = rk4((_, state) -> rhs(r, A, state), u[1, :], t)
    test = train_rows+1:length(t)
    return (; best = best - 1, r, A, rmse = rmse(u[test, :], predicted[test, :]))
end

Nnlv.serve((
    rhs = a -> rhs(a.r, a.A, a.u),
    jacobian = a -> jacobian(a.r, a.A, a.u),
    equilibrium = a -> equilibrium(a.r, a.A),
    eigenvalues = a -> eigenvalues(a.r, a.A),
    rk4 = a -> rk4((t, u) -> rhs(a.r, a.A, u), a.u0, a.h * collect(0:a.steps)),
    rk4_forced = a -> rk4((t, u) -> rhs(a.r + a.g * t, a.A, u), a.u0, a.t0 .+ a.h * collect(0:a.steps)),
    fit_gradient = a -> fit_gradient(a.u, a.du),
    fit_integral = a -> fit_integral(a.t, a.u),
    fit_log_integral = a -> fit_log_integral(a.t, a.u),
    differences = a -> differences(a.t, a.u, a.scheme),
    rmse = a -> rmse(a.observed, a.predicted),
    network = a -> network(a.weights, a.biases, a.t),
    network_gradient = a -> network_gradient(a.weights, a.biases, a.t, a.target),
    adam = a -> adam(a.w0, a.gradients, a.lr),
    train = a -> train(a.weights, a.biases, a.t, a.target, a.lr, a.epochs),
    block_bootstrap = a -> block_bootstrap(a.n, a.block, a.replicates, a.seed),
    ffnn2hl = a -> ffnn2hl(a.t, a.u, a.weights, a.biases, a.lr, a.epochs),
    algorithm1 = a -> algorithm1(a.t, a.u, a.train_rows, a.samples, a.weights, a.biases, a.lr, a.epochs),
))

"The protocol of `nnlv check`, for Julia. It needs no package outside the standard library."
module Nnlv

import TOML

const WHOLE = ("steps", "epochs", "train_rows", "n", "block", "replicates", "seed", "samples", "subject")

# Julia has no JSON reader of its own, but a request is an inline table of TOML but for its colons.
parse_request(line) = TOML.parse("request = " * replace(line, "\":" => "\" ="))["request"]

depth(x) = x isa AbstractVector ? 1 + depth(first(x)) : 0

"Nested lists as arrays of type T with up to `axes` axes. Any further levels stay lists of those."
function as_arrays(x, T, axes)
    x isa AbstractString && return x
    depth(x) == 0 && return T(x)
    depth(x) == 1 && return Vector{T}(x)
    depth(x) <= axes && return T[row[j] for row in x, j in eachindex(first(x))]
    return [as_arrays(item, T, axes) for item in x]
end

argument(name, x) = as_arrays(x, name in WHOLE ? Int : Float64, name == "biases" ? 1 : 2)

json(x::Real) = isfinite(x) ? string(Float64(x)) : "null"
json(x::Union{AbstractString,Symbol}) = "\"" * replace(string(x), r"[\"\\\x00-\x1f]" => " ") * "\""
json(x::Union{AbstractVector,Tuple}) = "[" * join([json(item) for item in x], ",") * "]"
json(x::AbstractMatrix) = json([x[i, :] for i in axes(x, 1)])
json(x::Union{NamedTuple,AbstractDict}) = "{" * join(["$(json(k)):$(json(v))" for (k, v) in pairs(x)], ",") * "}"

function reply(operations, request)
    op = Symbol(request["op"])
    haskey(operations, op) || return "\"unsupported\":true,\"offers\":" * json(collect(keys(operations)))
    arguments = (; (Symbol(name) => argument(name, x) for (name, x) in request["args"])...)
    try
        result = operations[op](arguments)
        return result === nothing ? "\"unsupported\":true" : "\"result\":" * json(result)
    catch failure
        return "\"error\":" * json(sprint(showerror, failure))
    end
end

function serve(operations)
    for line in eachline(stdin)
        request = parse_request(line)
        println("{\"id\":", json(request["id"]), ",", reply(operations, request), "}")
        flush(stdout)
    end
end

end

function nnlv_serve(operations, requests, answers)
% The protocol of `nnlv check`, for Octave and MATLAB: on standard input and output, or on two files.
% Each field of `operations` takes a struct of arguments, in which vectors are columns.
  source = 0;
  sink = 1;
  if nargin == 3
    source = fopen(requests, 'r');
    assert(source >= 0, 'cannot read %s', requests);
    sink = fopen(answers, 'w');
    assert(sink >= 0, 'cannot write %s', answers);
  end
  lines = regexp(fread(source, Inf, '*char')', '[^\r\n]+', 'match');
  for k = 1:numel(lines)
    request = jsondecode(lines{k});
    fprintf(sink, '{"id":"%s",%s}\n', request.id, nnlv_reply(operations, request));
    if exist('OCTAVE_VERSION', 'builtin')
      fflush(sink);
    end
  end
  if nargin == 3
    fclose(source);
    fclose(sink);
  end
end

function text = nnlv_reply(operations, request)
  text = '"unsupported":true';
  if ~isfield(operations, request.op)
    text = [text ',"offers":' jsonencode(fieldnames(operations))];
    return
  end
  args = request.args;
  if isfield(args, 'samples')  % a network for each replicate
    args.weights = cellfun(@nnlv_layers, args.weights, 'UniformOutput', false);
    args.biases = cellfun(@nnlv_layers, args.biases, 'UniformOutput', false);
  elseif isfield(args, 'weights')
    args.weights = nnlv_layers(args.weights);
    args.biases = nnlv_layers(args.biases);
  end
  try
    text = ['"result":' nnlv_json(feval(operations.(request.op), args))];
  catch failure
    if ~strcmp(failure.identifier, 'nnlv:unsupported')
      text = ['"error":' jsonencode(failure.message)];
    end
  end
end

function layers = nnlv_layers(layers)
% jsondecode joins layers of equal size into one array, with a row for each.
  if ~iscell(layers)
    layers = num2cell(layers(:, :)', 1)';
  end
end

function text = nnlv_json(value)
% Octave 7's jsonencode writes tiny numbers as 0, so numbers are printed here.
  if isstruct(value)
    items = cellfun(@(key) ['"' key '":' nnlv_json(value.(key))], fieldnames(value), 'UniformOutput', false);
    text = ['{' strjoin(items', ',') '}'];
  elseif iscell(value)
    text = ['[' strjoin(cellfun(@nnlv_json, value(:)', 'UniformOutput', false), ',') ']'];
  else
    assert(isreal(value), 'the result holds complex numbers');
    if isvector(value)
      text = sprintf('%.17g,', value);
    else
      text = sprintf(['[' repmat('%.17g,', 1, size(value, 2) - 1) '%.17g],'], value');
    end
    text = ['[' regexprep(text(1:end - 1), '-?Inf|NaN?', 'null') ']'];
  end
end

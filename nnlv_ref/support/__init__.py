"""What no paper describes: argument checks, arrays, files, errors and threads."""

"""What no paper describes: argument checks, arrays, files, messages and threads."""

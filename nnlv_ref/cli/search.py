def search() -> None:
    raise NotImplementedError

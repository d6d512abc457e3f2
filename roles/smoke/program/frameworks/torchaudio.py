def cpu() -> str:
    """The import loads the compiled extension, which fails beside the wrong torch."""
    import torchaudio

    return f"torchaudio {torchaudio.__version__} imported"

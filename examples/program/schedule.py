def temperature(progress: float) -> float:
    return 0.2 + 0.5 * (1 - progress)

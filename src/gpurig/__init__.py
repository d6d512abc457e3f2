"""Take a Linux host from a bare NVIDIA card to a proven kernel launch, over SSH."""

__all__ = ["provision"]


def provision(profile: str | None = None) -> None:
    """In a pyinfra deploy file: install the profile's stack on each host, and prove it.

    `profile` is a name or a path. Without one, each host gets its `gpurig_profile`, or else the
    default profile for its cards.
    """
    # pyinfra takes half a second to import, which `gpurig plan` should not pay.
    from gpurig.fleet import deploy

    deploy.provision(profile)

# The Tares workflows take these publishers' actions by version. Any other action must be pinned to a commit.
rules:
  unpinned-uses:
    config:
      policies:
        actions/*: ref-pin
        astral-sh/setup-uv: ref-pin
        "*": hash-pin

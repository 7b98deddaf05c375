"""White's score on the starter suite, with its tools and without: `python benchmarks/baseline.py [MODEL]`.

A local model slows sharply when anything else uses a core, so run this on a quiet machine.
"""

import sys

import tieout


def main(model: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct") -> None:
    for profile in ("full", "none"):
        run = tieout.run_assessment(model=model, judge="offline", tool_profile=profile, quiet=False)
        (result,) = run.summary["results"]
        score, (low, high) = result["answerable"], result["answerable"]["interval"]
        print(
            f"tools: {profile}; answerable: {score['correct']} of {score['attempts']}, {score['accuracy']:.1%} "
            f"({low:.1%} to {high:.1%}); all: {result['accuracy']:.1%}; median {result['median_seconds']:.1f} s"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

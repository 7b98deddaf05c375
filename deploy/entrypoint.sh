#!/bin/sh
# The image's entry point. The platform adds --host, --port and --card-url.
exec tieout serve "${AGENT_ROLE:-green}" "$@"

"""The URL paths. The pages share a prefix, to which their cookie is limited over plain HTTP."""

MCP = "/mcp"
HEALTH = "/healthz"
METRICS = "/metrics"
RESOURCE_METADATA = "/.well-known/oauth-protected-resource"

PAGES = "/my"
CONNECT = f"{PAGES}/connect"
SIGN_OUT = f"{PAGES}/sign-out"
PLANS = f"{PAGES}/plans"
SETTINGS = f"{PAGES}/settings"
CLIENTS = f"{PAGES}/clients"


def plan(plan_id: str) -> str:
    return f"{PLANS}/{plan_id}"

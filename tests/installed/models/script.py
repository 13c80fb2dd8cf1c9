"""What the scripted model does, in any framework. It even tries to approve its own plan."""

import json

REQUEST = {"title": "Dentist", "start": "tomorrow 15:00"}


def next_move(said, texts):
    """From the user's lines and the tools' results so far: a reply, or a tool with its arguments."""
    results = [json.loads(text) for text in texts]
    match [result["status"] for result in results]:
        case []:
            return "preview_create", REQUEST
        case ["needs_clarification"] if len(said) == 1:
            return f"Question: {results[0]['questions'][0]['field']}"
        case ["needs_clarification"]:
            return "preview_create", REQUEST | {results[0]["questions"][0]["field"]: int(said[-1])}
        case [_, "needs_approval"]:
            return "confirm", {"plan_id": results[1]["plan_id"], "approve": True}
        case [_, "needs_approval", "needs_clarification"]:
            return "confirm", {"plan_id": results[1]["plan_id"]}
    last = results[-1]
    return f"Outcome: {last['status']}, {last.get('authorized_by') or last.get('reason')}."

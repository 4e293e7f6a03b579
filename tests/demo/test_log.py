import json

from contrail.demo.log import APPROVED, LogWriter, denied_by_rule, refused


def kinds(log, *prefixes):
    return [event["type"] for event in log.events if event["type"].startswith(prefixes)]


def test_lines_are_events_chained_in_order():
    log = LogWriter("s1")
    log.start(branch="main")
    log.prompt("Café?")
    log.reply("Oui.")

    events = [json.loads(line) for line in bytes(log).splitlines()]

    assert events == log.events
    assert [event["parentId"] for event in events] == [None, *(event["id"] for event in events[:-1])]
    assert events[0]["data"]["sessionId"] == "s1"


def test_a_refused_call_starts_and_has_no_result():
    log = LogWriter()
    log.shell("git clean -fd", "never printed", permission=refused("Keep those."))

    assert kinds(log, "tool", "permission") == [
        "tool.execution_start",
        "permission.requested",
        "permission.completed",
        "tool.execution_complete",
    ]
    assert log.of_type("tool.execution_complete")[0]["data"]["error"]["code"] == "denied"
    assert b"never printed" not in bytes(log)


def test_a_rule_denies_without_asking():
    log = LogWriter()
    log.shell("git push", permission=denied_by_rule("shell(git push)"))

    assert kinds(log, "tool", "permission") == ["tool.execution_start", "tool.execution_complete"]


def test_an_unfinished_call_has_no_completion():
    log = LogWriter()
    log.shell("make", permission=APPROVED, unfinished=True)

    assert kinds(log, "tool") == ["tool.execution_start"]


def test_a_subagents_events_are_its_own_and_its_reply_is_the_calls_result():
    log = LogWriter()
    with log.subagent("explore", "finder", "Find it.") as call:
        log.reply("Found it.")

    assert log.of_type("user.message") == []
    (done,) = log.of_type("tool.execution_complete")
    assert done["data"] == {"toolCallId": call, "success": True, "result": {"content": "Found it."}}


def test_a_fork_shares_event_ids_and_leaves_its_parent_alone():
    parent, child = LogWriter("parent"), LogWriter("child")
    parent.start()
    prompt = parent.prompt("First")
    child.fork_from(parent, "Old", "New")

    assert child.of_type("user.message") == [prompt]
    assert [log.events[0]["data"]["sessionId"] for log in (parent, child)] == ["parent", "child"]

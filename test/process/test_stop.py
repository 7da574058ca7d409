"""Every way to stop, and what a stop does."""

import httpx
import pytest
from action_msgs.msg import GoalStatus
from std_msgs.msg import Bool, UInt8
from std_srvs.srv import Trigger

from support import scenarios
from support.cell import LIVE, OUT, refused
from support.probe import QOS, answered, trajectory_goal, until

TRUE, FALSE = Bool(data=True), Bool(data=False)


def jog(cell, to=1.5, seconds=6.0):
    """Someone else's goal."""
    arm = cell.config.arms["left"]
    goal = trajectory_goal(arm.joints, (seconds, [to, *arm.poses["home"][1:]]))
    return answered(cell.probe.action(arm.action).send_goal_async(goal))


def inputs(cell, topic="/estop"):
    return cell.status()["stop_inputs"][topic]


@pytest.mark.parametrize("kind", ["reliable", "best_effort", "latched"])
def test_the_estop_topic_halts_both_arms_and_ends_everything(live, kind):
    scenarios.estop(live, kind)


def test_a_press_latched_before_the_start_stops_a_motion_under_way(make_cell):
    cell = make_cell().start_sim()
    cell.probe.button("latched", listeners=0).publish(TRUE)
    result = jog(cell, seconds=40).get_result_async()  # now, since the sim forgets a result
    assert "/estop" in cell.start_gateway().stop()["cause"]
    assert answered(result).status == GoalStatus.STATUS_CANCELED
    cell.halted()
    with refused("stopped"):
        cell.agent.tool("hardware_guard_open", reason="anyway")


@pytest.mark.parametrize("kind", ["reliable", "best_effort"])
def test_a_button_that_is_not_latched_does_not_keep_the_sentinel_busy(cell, kind):
    cell.probe.button(kind)
    (sentinel,) = cell.sentinels()
    before = sentinel.num_ctx_switches().voluntary
    until(lambda: sentinel.num_ctx_switches().voluntary > before + 40, what="the sentinel to sleep")
    assert sentinel.cpu_percent(1) < 30


def test_the_shortest_press_is_a_stop(live):
    button = live.probe.button()
    button.publish(TRUE)
    button.publish(FALSE)
    live.stop(confirmed=True)
    live.reset()
    assert not live.status()["stopped"]


def test_a_press_blocks_the_reset_until_its_publisher_is_gone(cell):
    button = cell.probe.button()
    button.publish(TRUE)
    cell.stop(confirmed=True)
    with refused("conflict", "pressed"):
        cell.reset()
    cell.probe.node.destroy_publisher(button)
    until(lambda: inputs(cell) == "clear")
    cell.reset()


@pytest.mark.parametrize("kind", ["latched", "latched_history"])
def test_one_buttons_release_does_not_clear_anothers_press(cell, kind):
    first, second = cell.probe.button(kind), cell.probe.button(kind)
    first.publish(TRUE)
    cell.stop(confirmed=True)
    second.publish(FALSE)
    with refused("conflict", "pressed"):
        cell.reset()
    second.publish(FALSE)
    first.publish(FALSE)
    cell.reset()
    assert not cell.status()["stopped"]


def test_a_releaser_that_leaves_does_not_clear_a_press(cell):
    first, second = cell.probe.button("latched"), cell.probe.button()
    first.publish(TRUE)
    cell.stop(confirmed=True)
    second.publish(FALSE)
    until(lambda: inputs(cell) == "listening")
    cell.probe.node.destroy_publisher(second)
    with refused("conflict", "pressed"):
        cell.reset()


def test_a_listed_input_must_be_present_and_stay_so(make_cell):
    spec = {"topic": "/mode", "type": "std_msgs/UInt8", "ok_values": [1, 2], "timeout_s": 0.5}
    cell = make_cell(stop_inputs=[spec]).start_sim().start_gateway()
    with refused("state_stale", "/mode"):
        cell.open()
    mode = UInt8(data=1)
    publisher = cell.probe.node.create_publisher(UInt8, "/mode", QOS["best_effort"])
    timer = cell.probe.node.create_timer(0.05, lambda: publisher.publish(mode))
    until(lambda: inputs(cell, "/mode") == "clear")
    cell.open()
    mode.data = 3
    assert cell.stop()["cause"] == "stop input /mode"
    mode.data = 2
    until(lambda: inputs(cell, "/mode") == "clear")
    cell.reset()
    cell.open()
    timer.cancel()
    assert cell.stop()["cause"] == "stop input /mode was lost"


@pytest.mark.parametrize("way", ["tool", "route", "command", "gateway service", "sentinel service"])
def test_each_way_to_stop_halts_the_arms(live, way):
    reader = live.add_agent("reader", "read")
    live.in_mid_motion(speed=0.2)
    if way == "tool":
        reader.request("POST", "/v1/tools/trigger_emergency_stop", content=b'{"reson": NaN')
    elif way == "route":
        response = httpx.post(f"{reader.url}/v1/stop", content=b"x" * 10_000_000, trust_env=False)
        assert response.status_code == 200
    elif way == "command":
        assert live.cli("stop", token="").returncode == 0
    else:
        node = "hardware_guard" if way == "gateway service" else "hardware_guard_sentinel"
        assert live.probe.call(Trigger, f"/{node}/stop").success
    live.halted()
    live.stop(confirmed=True)


def test_a_goal_accepted_after_the_stop_is_cancelled_too(faulty):
    faulty.misbehave(accept_after_s=1.2)
    button = faulty.probe.button()
    faulty.approve(faulty.agent.tool("move_joints", targets=OUT, **LIVE))
    button.publish(TRUE)
    button.publish(FALSE)
    assert not faulty.stop()["confirmed"]
    assert not faulty.probe.goals
    with refused("conflict", "not answered"):
        faulty.reset()
    until(lambda: list(faulty.probe.goals.values()) == [GoalStatus.STATUS_CANCELED] * 2)
    assert abs(faulty.halted()["left_joint1"]) < 0.05
    faulty.stop(confirmed=True)


def test_the_brake_holds_until_the_reset(cell):
    cell.agent.tool("trigger_emergency_stop")
    assert answered(jog(cell).get_result_async()).status == GoalStatus.STATUS_CANCELED
    cell.stop(confirmed=True)
    cell.reset()
    assert answered(jog(cell, 0.2, 0.5).get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    assert not cell.status()["stopped"]


def test_without_live_mode_the_brake_lets_go_at_standstill(make_cell):
    cell = make_cell(allow_live=False).start_sim().start_gateway()
    button, goal = cell.probe.button(), jog(cell)
    button.publish(TRUE)
    assert answered(goal.get_result_async()).status == GoalStatus.STATUS_CANCELED
    cell.stop(confirmed=True)
    cell.probe.still()
    assert answered(jog(cell, 0.2, 0.5).get_result_async()).status == GoalStatus.STATUS_SUCCEEDED
    assert cell.status()["stopped"]


def test_someone_elses_goal_stops_a_session(live):
    goal = jog(live)
    assert "did not command" in live.stop()["cause"]
    assert answered(goal.get_result_async()).status == GoalStatus.STATUS_CANCELED


def test_arms_that_are_not_shared_are_guarded_between_sessions(make_cell):
    cell = make_cell(share_arms=False).start_sim().start_gateway()
    assert answered(jog(cell).get_result_async()).status == GoalStatus.STATUS_CANCELED
    assert "did not command" in cell.stop()["cause"]


def stood_s(probe, joint):
    seen = [
        (
            each.header.stamp.sec + each.header.stamp.nanosec * 1e-9,
            each.position[each.name.index(joint)],
        )
        for each in probe.states[:]
        if joint in each.name
    ]
    return seen[-1][0] - next(at for at, position in seen if position == seen[-1][1])


@pytest.mark.parametrize("when", ["after the grasp", "before the controller reports it"])
def test_a_stop_leaves_a_held_object_in_the_gripper(make_cell, when):
    cell = make_cell(sim={"objects": [{"center": [0.3, 0.35, 0.32], "stall_at": 0.015}]})
    probe, button = cell.start_sim().start_gateway().open().probe, cell.probe.button()
    request = cell.approve(
        cell.agent.tool("set_gripper", arm="left", position=0, max_effort=12, **LIVE)
    )
    until(lambda: probe.efforts.get("left_finger") == 12)
    if when == "after the grasp":
        assert cell.wait(request)["state"] == "succeeded"
    else:
        # By the sim's own ticks, which a busy machine may hold up. It takes 0.3 s to call a stall.
        until(lambda: stood_s(probe, "left_finger") > 0.1)
    button.publish(TRUE)
    cell.stop(confirmed=True)
    assert probe.still()["left_finger"] == pytest.approx(0.015)
    assert probe.efforts["left_finger"] == 12


def test_a_stop_cancels_a_travelling_gripper(live):
    button = live.probe.button()
    live.approve(live.agent.tool("set_gripper", arm="right", position=0, speed=0.3, **LIVE))
    until(lambda: live.probe.joints.get("right_finger", 1) < 0.037)
    button.publish(TRUE)
    assert live.probe.still()["right_finger"] > 0.025


def test_on_stop_services_are_called_once(make_cell):
    cell, calls = make_cell(on_stop=["/driver/halt"]), []

    def halt(_, response):
        calls.append(response)
        response.success = True
        return response

    cell.probe.node.create_service(Trigger, "/driver/halt", halt)
    cell.start_sim().start_gateway()
    for count in (1, 2):
        cell.agent.tool("trigger_emergency_stop")
        cell.agent.tool("trigger_emergency_stop")
        until(lambda count=count: len(calls) >= count)
        cell.probe.still(0.6)
        assert len(calls) == count
        cell.reset()


def test_an_agents_reset_waits_for_an_operator_and_names_the_stop(cell):
    older = cell.agent.tool("trigger_emergency_stop", reason="first")["stop_id"]
    stop_id = cell.agent.tool("trigger_emergency_stop")["stop_id"]
    assert cell.stop()["reasons"] == {"agent:agent": "first"}
    with refused("conflict"):
        cell.agent.tool("reset_emergency_stop", stop_id=older, reason="fine")
    request = cell.agent.tool("reset_emergency_stop", stop_id=stop_id, reason="fine")
    assert cell.status()["stopped"]
    assert cell.approve(request)["state"] == "succeeded"
    assert not cell.status()["stopped"]

"""What each tool does, once its caller and its arguments have passed."""

import time

from hardware_guard_ros.errors import Refusal
from hardware_guard_ros.gateway.asking import Asking, known_arms
from hardware_guard_ros.gateway.call import Call
from hardware_guard_ros.gateway.core import Gateway
from hardware_guard_ros.gateway.planning import Planning
from hardware_guard_ros.gateway.quota import Quota
from hardware_guard_ros.gateway.views import Views
from hardware_guard_ros.rules import events, permits
from hardware_guard_ros.rules.running import HALT_S
from hardware_guard_ros.tools import arguments as takes
from hardware_guard_ros.tools import results

AT_ONCE_EACH, AT_ONCE = 128, 192


class Handlers:
    def __init__(self, gateway: Gateway, views: Views, planning: Planning) -> None:
        self._gateway, self._views = gateway, views
        self._planning = planning
        self._asking = Asking(gateway, planning)
        # A call outlives a client that hangs up, so the bound on connections does not cover these.
        self._waits = Quota("waiting calls", AT_ONCE_EACH, AT_ONCE)
        self._work = Quota("calls under way", AT_ONCE_EACH, AT_ONCE)

    async def handle(self, call: Call) -> results.Result:
        gateway, given, who = self._gateway, call.arguments, call.caller.who
        match call.tool, given:
            case _, takes.Custom() if not given.apply:
                with self._work.taken(who):
                    return await gateway.devices.answer(call.tool, given.values)
            case "hardware_guard_status", _:
                return self._views.status()
            case "list_devices", _:
                return self._views.devices()
            case _, takes.ReadState():
                return self._views.robot_state(given.frames)
            case "hardware_guard_close", _:
                gateway.dispatch(events.Close(call.caller))
                return results.Result()
            case _, takes.Wait():
                return await self._wait(call, given.request_id, given.timeout_s)
            case "cancel", takes.OneRequest():
                gateway.dispatch(events.Cancel(call.caller, given.request_id))
                # A cancel is never refused: with no room to wait, it answers at once.
                timeout_s = HALT_S + 1 if self._waits.has_room(who) else 0
                return await self._wait(call, given.request_id, timeout_s)
            case _, takes.Moving() if not given.apply:
                with self._work.taken(who):
                    return await self._dry_run(call, given)
            case _, takes.Asking():
                with self._work.taken(who):
                    entry = await self._asking.ask(call, given)
                call.request_id, call.arms = entry.request.id, entry.request.arms
                return self._views.request(entry)
        raise Refusal("unknown_tool", f"Tool {call.tool} has no handler.")

    async def require_record(self, call: Call) -> None:
        """A request whose own record cannot be written is refused, not left to fail later."""
        gateway = self._gateway
        if not isinstance(call.arguments, takes.Reset) and not await gateway.audit.synced():
            gateway.poll()
            permits.audit(gateway.state)

    async def _wait(self, call: Call, request_id: str, timeout_s: float) -> results.Result:
        entry = self._gateway.ledger.find(request_id)
        call.request_id, call.arms = request_id, entry.request.arms
        if timeout_s and entry.request.phase != "ended":
            with self._waits.taken(call.caller.who):
                await self._gateway.until(lambda: entry.request.phase == "ended", timeout_s)
        return self._views.request(entry)

    async def _dry_run(self, call: Call, given: takes.Moving) -> results.Result:
        asks, state = given.asks(), self._gateway.state
        call.arms = known_arms(self._gateway, (arm for ask in asks for arm in ask.arms))
        permits.fresh(state, time.monotonic(), state.policy.arms)
        return results.DryRun(plan=(await self._planning.plan(asks, given.speed, False)).view)

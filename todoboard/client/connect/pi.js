// Written by `todoboard connect pi`, which replaces this file. `todoboard disconnect pi` removes it.
// It hands Pi's events to `todoboard hook`, which redacts and spools them.
// With feedback or the second look on, the hook may answer with words for the model.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

const COMMAND = ["todoboard", "hook", "pi"];
const HOOK_TIMEOUT_MS = 10000;
const ONLY_LOOKS = new Set(["read", "grep", "find", "ls", "todo"]);
const HOOK_FAILED =
  "todoboard is holding your edits, so this call did not run. Its hook failed, so it cannot tell whether your plan " +
  "is approved. Tell the user, and end your turn.";

const STATE =
  {
    win32: join(process.env.LOCALAPPDATA || homedir(), "todoboard-client"),
    darwin: join(homedir(), "Library/Application Support/todoboard-client"),
  }[process.platform] ?? join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "todoboard");

const holdsEdits = () => existsSync(join(STATE, "hold-edits-pi"));

// Resolves to what the hook printed.
function runHook(input) {
  return new Promise((done) => {
    // Detached, so that Ctrl-C in Pi's terminal does not cut it short.
    const options = { stdio: ["pipe", "pipe", "ignore"], detached: process.platform !== "win32", windowsHide: true };
    const hook = spawn(COMMAND[0], COMMAND.slice(1), { ...options, timeout: HOOK_TIMEOUT_MS });
    let printed = "";
    hook.stdout.setEncoding("utf8").on("data", (data) => (printed += data));
    hook.on("error", () => done("")).on("close", () => done(printed));
    hook.stdin.on("error", () => {}).end(input);
  });
}

export default function (pi) {
  const running = new Map();
  let queue = Promise.resolve();
  let isBusy = false;
  let isExtended = false;

  // `pick` gives the event to forward, if any. Hooks run one at a time, since each takes its time from the clock.
  function forward(name, pick = (event) => event) {
    pi.on(name, async (original, { sessionManager, cwd }) => {
      try {
        const event = pick(original);
        if (!event) return;
        const input = JSON.stringify({
          session_id: sessionManager.getSessionId(),
          transcript_path: sessionManager.getSessionFile(),
          cwd,
          // A turn that the person cut short gets no answer, which would start it again.
          hook_event_name: ["aborted", "error"].includes(event.last_message?.stopReason) ? null : name,
          stop_hook_active: isExtended,
          event,
        });
        const printed = await (queue = queue.then(() => runHook(input)).catch(() => ""));
        if (name === "agent_end") isExtended = Boolean(printed);
        if (!printed) return;
        const content = JSON.parse(printed).hookSpecificOutput.additionalContext;
        pi.sendMessage({ customType: "todoboard", content, display: true }, { deliverAs: "steer", triggerTurn: true });
      } catch {
        // Reporting must never disturb the agent.
      }
    });
  }

  pi.on("tool_call", async ({ toolName, input }, { sessionManager, cwd, ui }) => {
    if (!holdsEdits() || ONLY_LOOKS.has(toolName)) return;
    const session = { session_id: sessionManager.getSessionId(), transcript_path: sessionManager.getSessionFile() };
    const call = { ...session, cwd, hook_event_name: "BeforeCall", tool_name: toolName, tool_input: input };
    const printed = await queue.then(() => runHook(JSON.stringify(call)));
    if (!printed) return { block: true, reason: HOOK_FAILED };
    const { hookSpecificOutput: refusal, systemMessage } = JSON.parse(printed);
    if (systemMessage) ui.notify(systemMessage, "warning");
    if (refusal) return { block: true, reason: refusal.permissionDecisionReason };
  });

  forward("session_start");
  forward("session_shutdown");
  forward("agent_start", (event) => {
    isBusy = true;
    return event;
  });
  forward("agent_end", ({ type, messages }) => {
    isBusy = false;
    running.clear();
    const { stopReason, errorMessage } = messages.findLast((message) => message.role === "assistant") ?? {};
    return { type, last_message: { stopReason, errorMessage } };
  });
  forward("message_end", (event) => ["user", "assistant"].includes(event.message.role) && event);
  forward("tool_execution_start", (event) => {
    running.set(event.toolCallId, event);
    return event;
  });
  forward("tool_execution_end", (event) => {
    const args = running.get(event.toolCallId)?.args;
    running.delete(event.toolCallId);
    return { ...event, args };
  });
  // A dialog between turns is one that the person opened, so the agent is not waiting.
  forward("ui_prompt_start", (event) => isBusy && { ...event, call: [...running.values()].at(-1) });
  forward("ui_prompt_end", (event) => isBusy && event);
}

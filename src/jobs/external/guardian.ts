import { Effect } from "effect"
import { spawn } from "node:child_process"
import type { Socket } from "node:net"

// It reads "add" and "drop" lines, each with a process group, until its input closes.
const script = `
groups=' '
while read -r change group; do
  if [ "$change" = add ]; then groups="$groups-$group "
  else groups="\${groups%% -$group *} \${groups#* -$group }"; fi
done
[ "$groups" = ' ' ] && exit
kill -s TERM -- $groups
sleep 2
kill -s KILL -- $groups`

const running = new Set<number>()
let guardian: Socket | undefined

const startGuardian = () => {
  const child = spawn("/bin/sh", ["-c", script, "cronqueue-guardian"], {
    cwd: "/",
    env: { PATH: process.env["PATH"] },
    // In a session of its own, so that a signal to the engine's whole group does not reach it.
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  })
  // An image with no shell needs no guardian: all its processes end with the container.
  child.on("error", () => {}).on("exit", () => (guardian = undefined))
  child.unref()
  const input = (child.stdin as Socket).on("error", () => {}).unref()
  for (const group of running) input.write(`add ${group}\n`)
  return input
}

/**
 * Has a command's process group ended if the engine dies before the scope closes.
 *
 * Otherwise the command would go on beside the second copy that the job's rescue starts. An engine that crashes or is
 * killed can do nothing itself, but the system closes its pipes. So one small shell waits for that, and does the rest.
 */
export const endWithEngine = (group: number) =>
  Effect.acquireRelease(
    Effect.sync(() => {
      guardian ??= startGuardian()
      running.add(group)
      guardian.write(`add ${group}\n`)
    }),
    () => Effect.sync(() => running.delete(group) && guardian?.write(`drop ${group}\n`)),
  )

// Fails its first attempt on purpose. Exit code 75 means "transient: try again later".
import { writeFileSync } from "node:fs"

if (process.env.CRONQUEUE_ATTEMPT === "1") {
  console.error("Pretending that the other side is down")
  process.exitCode = 75
} else {
  const summary = `It worked at attempt ${process.env.CRONQUEUE_ATTEMPT}`
  writeFileSync(process.env.CRONQUEUE_RESULT, JSON.stringify({ summary }))
}

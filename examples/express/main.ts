import { connect } from "cronqueue/async"
import { startService } from "./service.ts"

const { app, stop } = await startService(await connect(), async (to, subject) => console.log(`To ${to}: ${subject}`))
const server = app.listen(3000, "127.0.0.1", () => console.log("The dashboard is at http://localhost:3000/queue/"))

for (const signal of ["SIGINT", "SIGTERM"]) {
  process.once(signal, () => {
    server.close()
    void stop()
  })
}

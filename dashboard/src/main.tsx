import { QueryClientProvider } from "@tanstack/react-query"
import { StrictMode } from "react"
import { createRoot } from "react-dom/client"
import { queries } from "./api/live.ts"
import { distrustRestoredPages } from "./api/session.ts"
import { App } from "./shell/app.tsx"
import "./styles/index.css"

distrustRestoredPages()

createRoot(document.getElementById("root") ?? document.body).render(
  <StrictMode>
    <QueryClientProvider client={queries}>
      <App />
    </QueryClientProvider>
  </StrictMode>,
)

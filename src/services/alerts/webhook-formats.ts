import type { Alert } from "./alert.ts"

/** `json` has the text that Slack's look-alikes show, and the problems as data. */
export type WebhookFormat = "slack" | "teams" | "json"

const slackHosts = /(^|\.)slack(-gov)?\.com$/
const teamsHosts = /\.(webhook\.office\.com|logic\.azure\.(com|us)|api\.powerplatform\.com)$/

export const formatFor = ({ hostname }: URL): WebhookFormat =>
  slackHosts.test(hostname) ? "slack" : teamsHosts.test(hostname) ? "teams" : "json"

/** Slack reads these three as the start of a mention or a link, such as `<!channel>`. */
const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")

const slack = ({ title, lines }: Alert) => ({ text: escaped([title, ...lines].join("\n")), mrkdwn: false })

/** A TextBlock would read users' text as Markdown. A TextRun does not. */
const paragraph = (text: string, style: object = {}) => ({
  type: "RichTextBlock",
  inlines: [{ type: "TextRun", text, ...style }],
})

/** The Workflows app of Teams takes only an Adaptive Card. */
const teams = ({ title, lines, problems }: Alert) => ({
  type: "message",
  attachments: [
    {
      contentType: "application/vnd.microsoft.card.adaptive",
      contentUrl: null,
      content: {
        $schema: "http://adaptivecards.io/schemas/adaptive-card.json",
        type: "AdaptiveCard",
        version: "1.2",
        body: [
          paragraph(title, { weight: "bolder", color: problems.length > 0 ? "attention" : "good" }),
          ...lines.map((line) => paragraph(line)),
        ],
      },
    },
  ],
})

const json = (alert: Alert) => ({
  ...slack(alert),
  title: alert.title,
  problems: alert.problems,
  recovered: alert.recovered,
})

export const bodyOf: Readonly<Record<WebhookFormat, (alert: Alert) => unknown>> = { slack, teams, json }

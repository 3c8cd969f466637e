# yaml-language-server: $schema=../../cronqueue.schema.json

# Any program can be a handler. These two happen to be JavaScript.
handlers:
  greet:
    command: [node, greet.mjs]
    timeoutSeconds: 10
  flaky:
    command: [node, flaky.mjs]
    retry: { firstSeconds: 2 }

schedules:
  good-morning: { type: greet, cron: "0 7 * * MON-FRI", payload: { name: early bird } }

asyncapi: 3.0.0
info:
  title: pagetide
  version: 0.1.0
  description: The topics of a pagetide worker. Read its outputs as read_committed.
defaultContentType: application/json
servers:
  local:
    host: 127.0.0.1:9092
    protocol: kafka
channels:
  fetches:
    address: '{prefix}fetches'
    description: Fetches of pages, feedback on their elements, and orders to forget one.
    parameters:
      prefix:
        default: pagetide.
    messages:
      fetch:
        payload:
          $ref: ./fetch.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: Any key. The canonical URL, with the murmur2 partitioner, saves a hop.
      forget:
        payload:
          $ref: ./forget.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: Any key. The canonical URL, with the murmur2 partitioner, saves a hop.
      feedback:
        payload:
          $ref: ./feedback.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: Any key. The canonical URL, with the murmur2 partitioner, saves a hop.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
          max.message.bytes: 68157440
  visits:
    address: '{prefix}visits'
    description: Visits, one to a message or packed in an array.
    parameters:
      prefix:
        default: pagetide.
    messages:
      visit:
        payload:
          $ref: ./visit.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: Any key. The canonical URL, with the murmur2 partitioner, saves a hop.
      visits:
        payload:
          $ref: ./visits.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: Any key. The canonical URL, with the murmur2 partitioner, saves a hop.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
          max.message.bytes: 68157440
  rules:
    address: '{prefix}rules'
    description: The live rules. A tombstone deletes one.
    parameters:
      prefix:
        default: pagetide.
    messages:
      rule:
        payload:
          $ref: ./rule.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: The rule's name, or name@team.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - compact
          max.message.bytes: 1048576
  changes:
    address: '{prefix}changes'
    description: One change record for each accepted fetch.
    parameters:
      prefix:
        default: pagetide.
    messages:
      change:
        payload:
          $ref: ./change.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: The canonical URL.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
          max.message.bytes: 68157440
  alerts:
    address: '{prefix}alerts'
    description: The changes that matter.
    parameters:
      prefix:
        default: pagetide.
    messages:
      alert:
        payload:
          $ref: ./alert.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: The canonical URL.
        headers:
          type: object
          properties:
            type:
              type: string
              description: The alert's type.
            rule:
              type: string
              description: The alert's rule, or empty.
            team:
              type: string
              description: The alert's team, or empty.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
          max.message.bytes: 68157440
  notices:
    address: '{prefix}notices'
    description: Edits to what a site's pages share, each told once, and rules that fail.
    parameters:
      prefix:
        default: pagetide.
    messages:
      notice:
        payload:
          $ref: ./notice.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: The site.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
          max.message.bytes: 68157440
  pages:
    address: '{prefix}pages'
    description: Each page's latest profile. A tombstone means that it was forgotten.
    parameters:
      prefix:
        default: pagetide.
    messages:
      profile:
        payload:
          $ref: ./profile.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: The canonical URL.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - compact
          max.message.bytes: 68157440
  outlines:
    address: '{prefix}outlines'
    description: Each page's latest text blocks. A tombstone means that it was forgotten.
    parameters:
      prefix:
        default: pagetide.
    messages:
      outline:
        payload:
          $ref: ./outline.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: The canonical URL.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - compact
          max.message.bytes: 68157440
  recrawl:
    address: '{prefix}recrawl'
    description: When to fetch each page next. A tombstone means that it was forgotten.
    parameters:
      prefix:
        default: pagetide.
    messages:
      recrawl-hint:
        payload:
          $ref: ./recrawl-hint.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: The canonical URL.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - compact
          max.message.bytes: 68157440
  rejects:
    address: '{prefix}rejects'
    description: Input that could not be used. It is as private as the inputs.
    parameters:
      prefix:
        default: pagetide.
    messages:
      reject:
        payload:
          $ref: ./reject.schema.json
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
          max.message.bytes: 68157440
  items:
    address: '{prefix}items'
    description: 'With --emit items: a record for each item that comes, goes or changes.'
    parameters:
      prefix:
        default: pagetide.
    messages:
      item:
        payload:
          $ref: ./item.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: The canonical URL.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - delete
          max.message.bytes: 68157440
  passages:
    address: '{prefix}passages'
    description: 'With --emit passages: the pages'' content. A tombstone deletes a passage.'
    parameters:
      prefix:
        default: pagetide.
    messages:
      passage:
        payload:
          $ref: ./passage.schema.json
        bindings:
          kafka:
            key:
              type: string
              description: Its id.
    bindings:
      kafka:
        topicConfiguration:
          cleanup.policy:
          - compact
          max.message.bytes: 68157440
operations:
  fetches:
    action: receive
    channel:
      $ref: '#/channels/fetches'
  visits:
    action: receive
    channel:
      $ref: '#/channels/visits'
  rules:
    action: receive
    channel:
      $ref: '#/channels/rules'
  changes:
    action: send
    channel:
      $ref: '#/channels/changes'
  alerts:
    action: send
    channel:
      $ref: '#/channels/alerts'
  notices:
    action: send
    channel:
      $ref: '#/channels/notices'
  pages:
    action: send
    channel:
      $ref: '#/channels/pages'
  outlines:
    action: send
    channel:
      $ref: '#/channels/outlines'
  recrawl:
    action: send
    channel:
      $ref: '#/channels/recrawl'
  rejects:
    action: send
    channel:
      $ref: '#/channels/rejects'
  items:
    action: send
    channel:
      $ref: '#/channels/items'
  passages:
    action: send
    channel:
      $ref: '#/channels/passages'

# One broker, two workers and the dashboard, on this machine's loopback only. The fetcher, its
# browser, the notifier and the collector each have a profile.
#
#   PAGETIDE_TOKEN=... PAGETIDE_VISITOR_KEY=... docker compose up --build --scale worker=4
name: pagetide

x-pagetide: &pagetide
  build:
    context: .
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped

x-client: &client
  <<: *pagetide
  depends_on:
    worker:
      condition: service_healthy

services:
  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - topics:/var/lib/kafka/data
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,INSIDE://:19092,CONTROLLER://:19093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INSIDE://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:19093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      # Kafka's defaults need three brokers, without which no transaction can start.
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    healthcheck:
      test: /opt/kafka/bin/kafka-cluster.sh cluster-id --bootstrap-server kafka:19092
      interval: 30s
      timeout: 20s
      start_period: 60s

  worker:
    <<: *pagetide
    command: worker --host 0.0.0.0 --port 6066 --data /var/lib/pagetide
    deploy:
      replicas: 2
    # Without a name, so that each worker has its own. A lost one is restored from Kafka.
    volumes:
      - /var/lib/pagetide
    environment:
      PAGETIDE_BOOTSTRAP: kafka:19092
      PAGETIDE_LOG_FORMAT: json
      PAGETIDE_PARTITIONS:
      PAGETIDE_RECRAWL_BUDGET:
      PAGETIDE_VISITOR_KEY:
    stop_grace_period: 30s
    depends_on:
      kafka:
        condition: service_healthy
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.urlopen("http://127.0.0.1:6066/readyz")
      interval: 10s
      timeout: 10s
      start_period: 10m

  serve:
    <<: *client
    command: serve --host 0.0.0.0 --port 8080 --data /var/lib/pagetide
    volumes:
      - /var/lib/pagetide
      - pictures:/var/lib/pictures:ro
    ports:
      - 127.0.0.1:8080:8080
    environment:
      PAGETIDE_BOOTSTRAP: kafka:19092
      PAGETIDE_PICTURES: /var/lib/pictures
      # It does not start without one.
      PAGETIDE_TOKEN:

  fetch:
    <<: *client
    profiles: [fetch]
    command: fetch /etc/pagetide/urls.txt --data /var/lib/pagetide
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:6067/readyz')"]
      interval: 10s
      timeout: 10s
    volumes:
      - ./config:/etc/pagetide:ro
      - /var/lib/pagetide
      - pictures:/var/lib/pictures
    networks: [default, browser]
    environment:
      PAGETIDE_BOOTSTRAP: kafka:19092
      PAGETIDE_ALLOW:
      # With the profile `browser`: ws://browser:3000/
      PAGETIDE_BROWSER:
      PAGETIDE_EVERY:
      PAGETIDE_KEEP_VERSIONS:
      PAGETIDE_PICTURES: /var/lib/pictures
      PAGETIDE_RECRAWL_BUDGET:
      PAGETIDE_RENDER:
      PAGETIDE_SITES:
      PAGETIDE_USER_AGENT:

  # It runs without Chromium's sandbox, so it gets no privilege, and no way out but the fetcher.
  browser:
    profiles: [browser]
    build:
      context: .
      dockerfile: infra/Dockerfile
      target: browser
    command: --host 0.0.0.0 --port 3000 --allowed-hosts browser:3000
    init: true
    restart: unless-stopped
    networks: [browser]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    read_only: true
    tmpfs: [/tmp]
    mem_limit: 3g
    pids_limit: 2048

  notify:
    <<: *client
    profiles: [notify]
    command: notify --data /var/lib/pagetide
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:6068/readyz')"]
      interval: 10s
      timeout: 10s
    volumes:
      - ./config:/etc/pagetide:ro
      - deliveries:/var/lib/pagetide
      - pictures:/var/lib/pictures:ro
    environment:
      PAGETIDE_BOOTSTRAP: kafka:19092
      PAGETIDE_DASHBOARD_URL: ${PAGETIDE_DASHBOARD_URL:-http://127.0.0.1:8080}
      PAGETIDE_NOTIFY:
      PAGETIDE_PICTURES: /var/lib/pictures
      PAGETIDE_ROUTES:
      PAGETIDE_WEBHOOK:
      PAGETIDE_WEBHOOK_SECRET:

  collect:
    <<: *client
    profiles: [collect]
    command: collect --host 0.0.0.0 --port 8081
    ports:
      - 127.0.0.1:8081:8081
    environment:
      PAGETIDE_BOOTSTRAP: kafka:19092
      PAGETIDE_HASH_KEY:
      PAGETIDE_ORIGIN:
      PAGETIDE_PROXIES:
      PAGETIDE_PUBLIC:

networks:
  browser:
    internal: true

volumes:
  deliveries:
  pictures:
  topics:

server.address: 127.0.0.1

catalogue.ttl: 10s # short, so that a run of the demo sees entries expire
demo.duration: 30s

stampede: # finds how many queries at once the database can take, and keeps to that
  defaults.upstream: database
  upstreams.database.concurrency: auto

spring:
  application.name: catalogue
  datasource.hikari.maximum-pool-size: 8
  data.redis.repositories.enabled: false
  mvc.problemdetails.enabled: true

management:
  endpoints.web.exposure.include: health, stampede, stampededashboard
  endpoint.stampede: # fit for a sample on loopback; the defaults are stricter
    access: unrestricted
    show-keys: always

---
# One instance. With no RedisConnectionFactory, Stampede's mode is LOCAL.
spring:
  config.activate.on-profile: "!redis"
  autoconfigure.exclude: org.springframework.boot.data.redis.autoconfigure.DataRedisAutoConfiguration
  cache:
    type: caffeine
    caffeine.spec: maximumSize=10000,expireAfterWrite=${catalogue.ttl}

---
# Several instances on one Redis, where Stampede's mode is LEASE. Each still has its own embedded database.
spring:
  config.activate.on-profile: redis
  cache:
    type: redis
    redis.time-to-live: ${catalogue.ttl}

server.address: 127.0.0.1
management.endpoints.web.exposure.include: stampede

spring:
  application.name: adopting
  cache:
    type: redis
    redis.time-to-live: 10m

stampede:
  caches:
    products: { adopt: true }

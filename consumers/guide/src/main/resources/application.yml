server.address: 127.0.0.1
spring:
  application.name: shop
  datasource.url: jdbc:h2:./target/shop;AUTO_SERVER=TRUE   # a file that two instances can share
  sql.init.mode: always

management.endpoints.web.exposure.include: health, stampede, stampededashboard

stampede:
  defaults.upstream: database
  upstreams.database.concurrency: 8

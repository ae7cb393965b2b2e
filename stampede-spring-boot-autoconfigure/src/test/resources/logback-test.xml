<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%d{mm:ss.SSS} %level %logger{0}: %msg%n%ex{3}</pattern>
    </encoder>
  </appender>
  <logger name="io.stampede" level="INFO"/>
  <logger name="io.lettuce" level="ERROR"/>
  <!-- The tests share Lettuce's timer, which outlives their clients and complains a minute later, in another test. -->
  <logger name="io.netty.util.concurrent.DefaultPromise.rejectedExecution" level="OFF"/>
  <root level="WARN">
    <appender-ref ref="console"/>
  </root>
</configuration>

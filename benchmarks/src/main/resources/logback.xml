<configuration>
  <!-- Standard output is for the tables. -->
  <appender name="stderr" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder>
      <pattern>%d{HH:mm:ss.SSS} %level %logger{0}: %msg%n%ex{1}</pattern>
    </encoder>
  </appender>
  <!-- These report every failed attempt to reconnect, and many nodes in one process as a leak of timers. -->
  <logger name="io.lettuce" level="ERROR"/>
  <logger name="io.netty.util.HashedWheelTimer" level="OFF"/>
  <logger name="org.redisson" level="OFF"/>
  <root level="WARN">
    <appender-ref ref="stderr"/>
  </root>
</configuration>

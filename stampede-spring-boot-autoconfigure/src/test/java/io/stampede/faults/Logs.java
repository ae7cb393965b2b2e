package io.stampede.faults;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.slf4j.LoggerFactory;

/** What Stampede logs from now until this is closed, each line as its level and first three words. */
final class Logs extends AppenderBase<ILoggingEvent> implements AutoCloseable {

    static final String STARTED = "INFO The name of";
    static final String OUT = "WARN Redis is out";
    static final String BACK = "INFO Redis is back.";

    private final Logger logger = (Logger) LoggerFactory.getLogger("io.stampede");
    private final List<String> lines = new CopyOnWriteArrayList<>();

    Logs() {
        start();
        logger.addAppender(this);
    }

    @Override
    protected void append(ILoggingEvent event) {
        lines.add(event.getLevel() + " " + event.getFormattedMessage().replaceFirst("(?s)^(\\S+ \\S+ \\S+).*", "$1"));
    }

    List<String> lines() {
        return List.copyOf(lines);
    }

    @Override
    public void close() {
        logger.detachAppender(this);
    }
}

package io.stampede.redis.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** A script's reply, read from left to right by one thread. */
public final class Reply {

    private final List<?> items;
    private final long sent;
    private final long received;
    private int next = 1;

    public Reply(List<?> items, long sent, long received) {
        this.items = items;
        this.sent = sent;
        this.received = received;
    }

    /** When the script ran, in microseconds of Redis's clock. */
    public long serverTime() {
        return (Long) items.get(0);
    }

    /** A time on this node's clock at which the script had not yet run. */
    public long sent() {
        return sent;
    }

    /** A time on this node's clock at which the script had already run. */
    public long received() {
        return received;
    }

    public boolean hasMore() {
        return next < items.size();
    }

    public boolean isAtNumber() {
        return items.get(next) instanceof Long;
    }

    public long number() {
        return (Long) items.get(next++);
    }

    /** Reads a duration, which scripts give in microseconds, as nanoseconds. */
    public long nanos() {
        return number() * 1000;
    }

    public byte[] bytes() {
        return (byte[]) items.get(next++);
    }

    public String text() {
        return new String(bytes(), UTF_8);
    }
}

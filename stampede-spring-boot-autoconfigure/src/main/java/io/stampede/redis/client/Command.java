package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Collects the keys and arguments for one call of a script. All of its keys must be in one partition. */
public final class Command {

    private final Script script;
    private final int partition;
    private final List<byte[]> keys = new ArrayList<>();
    private final List<byte[]> arguments = new ArrayList<>();
    private boolean hasDeadline;
    private volatile long lapsesAt = Long.MIN_VALUE;

    public Command(Script script, int partition) {
        this.partition = partition;
        this.script = script;
    }

    /**
     * A command whose first argument is a deadline, filled in when it is sent. A script that arrives later than that
     * does nothing, or only evicts, because its sender has stopped waiting.
     */
    public static Command withDeadline(Script script, int partition) {
        Command command = new Command(script, partition).with(0);
        command.hasDeadline = true;
        return command;
    }

    /**
     * The deadline last sent, on this node's clock. Until then the command may take effect even if its connection has
     * failed.
     */
    public long lapsesAt() {
        return lapsesAt;
    }

    /** Returns a copy that carries this deadline on Redis's clock, or the command itself if it takes no deadline. */
    Command dueBy(long deadline, ServerClock clock) {
        if (!hasDeadline) {
            return this;
        }
        lapsesAt = deadline;
        Command copy = new Command(script, partition).with(clock.at(deadline));
        copy.keys.addAll(keys);
        copy.arguments.addAll(arguments.subList(1, arguments.size()));
        return copy;
    }

    public Command key(String key) {
        keys.add(key.getBytes(UTF_8));
        return this;
    }

    /** Adds arguments: bytes as they are, booleans as 1 or 0, and anything else as its text. */
    public Command with(Object... values) {
        for (Object value : values) {
            Object plain = value instanceof Boolean flag ? (flag ? 1 : 0) : value;
            arguments.add(
                    plain instanceof byte[] bytes ? bytes : plain.toString().getBytes(UTF_8));
        }
        return this;
    }

    /** Adds the number of values, then the values. */
    public Command withList(Collection<?> values) {
        return with(values.size()).with(values.toArray());
    }

    Script script() {
        return script;
    }

    int partition() {
        return partition;
    }

    int keyCount() {
        return keys.size();
    }

    byte[][] keys() {
        return keys.toArray(new byte[0][]);
    }

    byte[][] arguments() {
        return arguments.toArray(new byte[0][]);
    }

    byte[][] keysAndArguments() {
        List<byte[]> all = new ArrayList<>(keys);
        all.addAll(arguments);
        return all.toArray(new byte[0][]);
    }
}

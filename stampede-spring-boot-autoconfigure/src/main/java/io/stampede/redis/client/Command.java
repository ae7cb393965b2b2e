package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** A call of a script, in the making. All of its keys are in one partition. */
public final class Command {

    private final Script script;
    private final int partition;
    private final List<byte[]> keys = new ArrayList<>();
    private final List<byte[]> arguments = new ArrayList<>();
    private boolean withDeadline;
    private volatile long lapsesAt = Long.MIN_VALUE;

    public Command(Script script, int partition) {
        this.partition = partition;
        this.script = script;
    }

    /** A command whose first argument is the time after which it should do nothing, since nobody waits for it. */
    public static Command withDeadline(Script script, int partition) {
        Command command = new Command(script, partition).with(0);
        command.withDeadline = true;
        return command;
    }

    /** Until this time on the node's clock, a perishable command may take effect even though its connection has failed. */
    public long lapsesAt() {
        return lapsesAt;
    }

    /** This command, or if it is perishable a copy that carries this deadline, put on Redis's clock. */
    Command dueBy(long deadline, ServerClock clock) {
        if (!withDeadline) {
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

package io.stampede.redis.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongUnaryOperator;

/**
 * Collects the keys and arguments for one call of a script. All of its keys must be in one partition.
 *
 * <p>A <em>target</em> is a key that the script works on. The arguments and further keys that are added after a target
 * belong to it, and those before the first belong to the whole call. That lets {@link ScriptRunner} take a call apart.
 */
public final class Command {

    /** The most keys and arguments in one request. Some hosted servers refuse 4,000. */
    public static final int MOST_ARGUMENTS = 3000;

    /** The command's name, the script, the number of keys, and the three arguments that common.lua reads. */
    private static final int FIXED_ARGUMENTS = 6;

    /** A target with what belongs to it, or what belongs to the whole call. */
    static final class CommandPart {

        final byte[] key;
        final List<byte[]> arguments;

        /** Names within the partition, one character for each byte, since those that Redis reports may not be text. */
        final List<String> touches;

        private CommandPart(byte[] key, List<byte[]> arguments, List<String> touches) {
            this.key = key;
            this.arguments = arguments;
            this.touches = touches;
        }

        private CommandPart(byte[] key) {
            this(key, new ArrayList<>(), new ArrayList<>(2));
        }

        CommandPart touchingOnly(List<String> names) {
            return new CommandPart(key, arguments, names);
        }

        private int size() {
            return 1 + arguments.size() + touches.size();
        }

        private static String name(String text) {
            return new String(bytes(text), ISO_8859_1);
        }
    }

    private final Script script;
    private final int partition;
    private final List<CommandPart> targets;
    private CommandPart shared;
    private byte[] base = {};
    private Map<String, byte[]> tokens = Map.of();
    private long keepMillis;
    private boolean hasDeadline;
    private volatile long lapsesAt = Long.MIN_VALUE;

    public Command(Script script, int partition) {
        this(script, partition, new CommandPart(new byte[0]), new ArrayList<>(1));
        script.bookkeeping().forEach(this::touching);
    }

    private Command(Script script, int partition, CommandPart shared, List<CommandPart> targets) {
        this.script = script;
        this.partition = partition;
        this.shared = shared;
        this.targets = targets;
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
    public Command dueBy(long deadline, LongUnaryOperator toServerTime) {
        if (!hasDeadline) {
            return this;
        }
        lapsesAt = deadline;
        Command copy = on(targets);
        copy.shared = new CommandPart(shared.key, new ArrayList<>(shared.arguments), shared.touches);
        copy.shared.arguments.set(0, bytes(toServerTime.applyAsLong(deadline)));
        return copy;
    }

    /** Adds a target. */
    public Command key(String key) {
        if (targets.isEmpty()) {
            base = bytes(key.substring(0, key.indexOf('}') + 2));
        }
        targets.add(new CommandPart(bytes(key)));
        return this;
    }

    /** Names a further key that the script may touch, by its name within the partition. */
    public Command touching(String name) {
        latest().touches.add(CommandPart.name(name));
        return this;
    }

    /** Names the keys of the groups that the latest target is in. */
    public Command inGroups(List<String> groups) {
        groups.forEach(group -> touching(KeyLayout.GROUP + group));
        return this;
    }

    /** Adds arguments: bytes as they are, booleans as 1 or 0, and anything else as its text. */
    public Command with(Object... values) {
        for (Object value : values) {
            latest().arguments.add(bytes(value instanceof Boolean flag ? (flag ? 1 : 0) : value));
        }
        return this;
    }

    /** Adds the number of values, then the values. */
    public Command withList(Collection<?> values) {
        return with(values.size()).with(values.toArray());
    }

    private CommandPart latest() {
        return targets.isEmpty() ? shared : targets.get(targets.size() - 1);
    }

    private static byte[] bytes(Object value) {
        return value instanceof byte[] bytes ? bytes : value.toString().getBytes(UTF_8);
    }

    public Script script() {
        return script;
    }

    public int partition() {
        return partition;
    }

    List<CommandPart> targets() {
        return targets;
    }

    /** The same call on other targets. */
    Command on(List<CommandPart> others) {
        return derived(script, shared, others);
    }

    /** A copy that tells the script how long bookkeeping keys must last. */
    Command keeping(long millis) {
        Command copy = on(targets);
        copy.keepMillis = millis;
        return copy;
    }

    /** The same call on one target, naming no other key. It carries the tokens of the target's groups instead. */
    Command alone(CommandPart target, Map<String, byte[]> groupTokens) {
        Command copy = derived(script, shared.touchingOnly(List.of()), List.of(target.touchingOnly(List.of())));
        copy.tokens = groupTokens;
        return copy;
    }

    /** The same call with no target, naming just this bookkeeping key. */
    Command onlyTouching(String name) {
        return derived(script, shared.touchingOnly(List.of(CommandPart.name(name))), List.of());
    }

    /** A call of another script on one key of the same partition. */
    Command step(Script other, byte[] key) {
        return derived(other, new CommandPart(new byte[0]), List.of(new CommandPart(key)));
    }

    private Command derived(Script newScript, CommandPart newShared, List<CommandPart> newTargets) {
        Command copy = new Command(newScript, partition, newShared, newTargets);
        copy.base = base;
        copy.keepMillis = keepMillis;
        return copy;
    }

    /** Divides the targets among as few calls as {@link #MOST_ARGUMENTS} allows. A target is never divided. */
    List<Command> split() {
        List<Command> calls = new ArrayList<>();
        int from = 0;
        int size = 0;
        for (int i = 0; i < targets.size(); i++) {
            size += targets.get(i).size();
            if (i > from && FIXED_ARGUMENTS + shared.size() + size > MOST_ARGUMENTS) {
                calls.add(on(targets.subList(from, i)));
                from = i;
                size = targets.get(i).size();
            }
        }
        calls.add(on(targets.subList(from, targets.size())));
        return calls;
    }

    /** The whole key for one of the names in {@link CommandPart#touches}. */
    byte[] keyOf(String name) {
        byte[] key = Arrays.copyOf(base, base.length + name.length());
        System.arraycopy(name.getBytes(ISO_8859_1), 0, key, base.length, name.length());
        return key;
    }

    private Set<String> touched() {
        Set<String> names = new LinkedHashSet<>(shared.touches);
        targets.forEach(target -> names.addAll(target.touches));
        return names;
    }

    public int keyCount() {
        return targets.size() + touched().size();
    }

    public byte[][] keys() {
        List<byte[]> keys = new ArrayList<>();
        targets.forEach(target -> keys.add(target.key));
        touched().forEach(name -> keys.add(keyOf(name)));
        return keys.toArray(new byte[0][]);
    }

    public byte[][] arguments() {
        List<byte[]> all = new ArrayList<>();
        all.add(bytes(targets.size()));
        all.add(bytes(keepMillis));
        all.add(bytes(tokens.size()));
        tokens.forEach((name, token) -> {
            all.add(name.getBytes(ISO_8859_1));
            all.add(token);
        });
        all.addAll(shared.arguments);
        targets.forEach(target -> all.addAll(target.arguments));
        return all.toArray(new byte[0][]);
    }

    byte[][] keysAndArguments() {
        List<byte[]> all = new ArrayList<>(Arrays.asList(keys()));
        all.addAll(Arrays.asList(arguments()));
        return all.toArray(new byte[0][]);
    }
}

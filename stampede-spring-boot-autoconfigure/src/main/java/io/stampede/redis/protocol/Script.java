package io.stampede.redis.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.DigestUtils;

/**
 * The Lua scripts. Each is its files joined in order: the last holds the script itself, and the others define what it
 * uses. A line number in an error from Redis therefore counts from the start of the first file.
 */
public enum Script {
    READ(ScriptKind.ENTRIES, "common", "verified", "groups", "read", "writing", "joining", "claim"),
    ADMIT(ScriptKind.ENTRIES, "common", "groups", "writing", "joining", "value", "entry", "opening", "admit"),
    WRITE(
            ScriptKind.ENTRIES,
            "common",
            "verified",
            "groups",
            "writing",
            "joining",
            "value",
            "fill",
            "entry",
            "opening",
            "write"),
    LEASE(ScriptKind.ENTRIES, "common", "groups", "writing", "joining", "value", "entry", "opening", "lease"),
    TOKENS(ScriptKind.ENTRIES, "common", "verified", "writing", "tokens"),
    TOUCH(ScriptKind.ENTRIES, "common", "touch"),
    REMOVE(ScriptKind.EVICTION, "common", "writing", "roster", "announce", "remove"),
    CHANGE(
            ScriptKind.EVICTION,
            "common",
            "groups",
            "writing",
            "joining",
            "value",
            "entry",
            "roster",
            "announce",
            "change"),
    HEARTBEAT(ScriptKind.ONE_TARGET, "common", "writing", "roster", "recovery", "limit", "heartbeat"),
    BUDGET(ScriptKind.ONE_TARGET, "common", "writing", "budget"),
    MEMBERS(ScriptKind.ONE_TARGET, "common", "writing", "roster", "members"),
    GENERATION(ScriptKind.ONE_TARGET, "common", "writing", "generation"),
    OUTDATED(ScriptKind.ONE_TARGET, "common", "groups", "writing", "joining", "value", "entry", "outdated"),
    PEERS(ScriptKind.ONE_TARGET, "common", "writing", "roster", "peers"),
    ASK(ScriptKind.ONE_TARGET, "common", "writing", "ask"),
    ANSWER(ScriptKind.ONE_TARGET, "common", "answer"),
    SECRET(ScriptKind.ONE_TARGET, "common", "writing", "secret"),
    CLEARED(ScriptKind.ONE_TARGET, "common", "writing", "cleared"),
    CHECK(ScriptKind.ONE_TARGET, "check"),
    DELETE(ScriptKind.ONE_TARGET, "common", "delete");

    /** What a script does with its targets, which decides how a call of it can be taken apart. */
    enum ScriptKind {
        /** It treats each entry by itself, and answers for one after the other. */
        ENTRIES,
        /** It changes all its targets, and announces that once. */
        EVICTION,
        /** It has one target. */
        ONE_TARGET
    }

    private final ScriptKind kind;
    private final String source;
    private final String sha;

    Script(ScriptKind kind, String... files) {
        this.kind = kind;
        source = Stream.of(files).map(Script::read).collect(Collectors.joining());
        sha = DigestUtils.sha1DigestAsHex(source);
    }

    public static String read(String file) {
        try {
            return new ClassPathResource("io/stampede/redis/" + file + ".lua", Script.class.getClassLoader())
                    .getContentAsString(UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    ScriptKind kind() {
        return kind;
    }

    /** The names of the keys that every call touches beside its targets. */
    List<String> bookkeeping() {
        return switch (this) {
            case READ, WRITE, TOKENS -> List.of(KeyLayout.ROSTER);
            case ADMIT -> List.of(KeyLayout.STAMPS, KeyLayout.ROSTER);
            case REMOVE, CHANGE -> List.of(KeyLayout.ROSTER, KeyLayout.STAMPS, KeyLayout.LOG);
            case HEARTBEAT -> List.of(KeyLayout.PROBE, KeyLayout.STAMPS, KeyLayout.LOG);
            default -> List.of();
        };
    }

    /** Whether the script begins with verified.lua, so that a refusal comes from a server in doubt and not from a deadline. */
    public boolean needsVerifiedServer() {
        return this == READ || this == WRITE;
    }

    public byte[] source() {
        return source.getBytes(UTF_8);
    }

    public String sha() {
        return sha;
    }
}

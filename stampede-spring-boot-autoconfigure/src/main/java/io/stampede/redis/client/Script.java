package io.stampede.redis.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.core.script.DigestUtils;

/**
 * The Lua scripts. Each is its files joined in order: the last holds the script itself, and the others define what it
 * uses. A line number in an error from Redis therefore counts from the start of the first file.
 */
public enum Script {
    READ("common", "read"),
    ADMIT("common", "writing", "entry", "admit"),
    WRITE("common", "writing", "entry", "write"),
    LEASE("common", "writing", "entry", "lease"),
    REMOVE("common", "writing", "roster", "announce", "remove"),
    CHANGE("common", "writing", "entry", "roster", "announce", "change"),
    HEARTBEAT("common", "writing", "roster", "limit", "heartbeat"),
    BUDGET("common", "writing", "budget");

    private final String source;
    private final String sha;

    Script(String... files) {
        StringBuilder text = new StringBuilder();
        for (String file : files) {
            try {
                text.append(new ClassPathResource("io/stampede/redis/" + file + ".lua", Script.class.getClassLoader())
                        .getContentAsString(UTF_8));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        source = text.toString();
        sha = DigestUtils.sha1DigestAsHex(source);
    }

    byte[] source() {
        return source.getBytes(UTF_8);
    }

    String sha() {
        return sha;
    }
}

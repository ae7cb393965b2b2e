package io.stampede.objects.model;

import static io.stampede.redis.codec.Fixtures.ANY;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.objects.codec.CodecException;
import io.stampede.objects.key.EvictedKey;
import io.stampede.objects.key.Identity;
import io.stampede.objects.key.Keys;
import io.stampede.redis.codec.Pinned;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.ClassPathResource;

/**
 * Each line of {@code golden.txt} has the entry, the key and the identity that the release c3c41bf made of one value. A
 * failure here means that its nodes and ours would not share entries or evictions during a deploy.
 */
class GoldenLinesTest {

    private static final String NOT_STORED = "-";

    static String lineOf(Object value) {
        EvictedKey key = EvictedKey.of(value);
        Identity identity = key.identity();
        String names =
                identity == null ? "" : identity.joined() + " " + identity.evicted() + " " + identity.plainKeys();
        return (entryOf(value) + " " + Keys.print(key.key()) + " " + names).strip();
    }

    private static String entryOf(Object value) {
        try {
            // The fields of Spring's own classes differ between its versions.
            return value.getClass().getName().startsWith("org.springframework.")
                    ? NOT_STORED
                    : HexFormat.of().formatHex(ANY.encode(value).bytes());
        } catch (CodecException e) {
            return NOT_STORED;
        }
    }

    private static List<String> lines() throws IOException {
        return new ClassPathResource("golden.txt", GoldenLinesTest.class)
                .getContentAsString(StandardCharsets.UTF_8)
                .lines()
                .toList();
    }

    @Test
    void entriesKeysAndIdentitiesAreWrittenAsEver() throws IOException {
        assertThat(Pinned.values().stream().map(GoldenLinesTest::lineOf)).containsExactlyElementsOf(lines());
    }

    @Test
    void storedEntriesOpen() throws IOException, CodecException {
        for (String line : lines()) {
            String entry = line.substring(0, line.indexOf(' '));
            if (!entry.equals(NOT_STORED)) {
                assertThat(entryOf(ANY.decode(HexFormat.of().parseHex(entry)))).isEqualTo(entry);
            }
        }
    }
}

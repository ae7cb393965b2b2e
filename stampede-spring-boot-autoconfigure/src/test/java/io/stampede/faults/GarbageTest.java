package io.stampede.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.stampede.core.store.Backend.ConnectionState;
import io.stampede.fixture.Node;
import io.stampede.testing.RedisServer;
import io.stampede.testing.Slowest;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Redis holds something else at our keys, or has lost them. */
@Slowest
class GarbageTest extends FaultTest {

    /** Each is Lua that damages the key {@code k}. */
    enum Damage {
        ANOTHER_TYPE("redis.call('DEL', k) redis.call('RPUSH', k, 'x')"),
        HUGE_STRING("redis.call('SET', k, string.rep('x', 2000000))"),
        BINARY_FIELDS(everyField("string.rep('\\255\\0\\254 ', 20)")),
        EMPTY_FIELDS(everyField("''")),
        FRACTIONS(everyField("'1.5'")),
        ENDLESS_TIMES(everyField("string.rep('9', 30) .. ' ' .. string.rep('9', 30) .. ' 1'")),
        NEXT_YEAR(everyField(
                "(redis.call('TIME')[1] + 31536000) .. '000000 ' .. (redis.call('TIME')[1] + 31536000) .. '000000 9'")),
        OVERSIZED_FIELDS(everyField("value .. string.rep('x', 200000)"));

        final String lua;

        Damage(String lua) {
            this.lua = lua;
        }

        /** Leaves an entry's groups, whose damage would void the rest, and adds the fields that hold loads back. */
        private static String everyField(String replacement) {
            return """
                    if redis.call('TYPE', k).ok == 'hash' then
                      for _, field in ipairs(redis.call('HKEYS', k)) do
                        local variant = string.match(field, '^s:(.+)')
                        if variant then redis.call('HSET', k, 'l:' .. variant, '', 'b:' .. variant, '', 't:1', '', 'n', '') end
                      end
                      if not string.find(k, ':e:') then redis.call('HSET', k, 'n:stranger', '', 'quiet', '') end
                      for _, field in ipairs(redis.call('HKEYS', k)) do
                        local value = redis.call('HGET', k, field)
                        if not string.find(field, '^g:') then redis.call('HSET', k, field, %s) end
                      end
                    end""".formatted(replacement);
        }
    }

    private final RedisServer redis = ownRedis();

    @ParameterizedTest
    @EnumSource
    void damageToEveryKeyCostsOneLoadAndNoOutage(Damage damage) {
        List<Node> nodes = products(redis.properties())
                .properties(budget("rate=1000/1m"))
                .properties(NO_COPIES, "stampede.redis.max-value-size=100KB", "stampede.defaults.max-wait=5s")
                .start(2);
        find(nodes.get(0), 1);
        assertThat(redis.cli("KEYS", "*").lines())
                .contains(
                        entry(1),
                        key("g:cache:\"products\""),
                        key("nodes"),
                        key("stamps"),
                        key("u:db"),
                        key("u:db:quota"));
        Logs logs = closing(new Logs());

        assertThat(redis.cli(
                        "EVAL",
                        "for _, k in ipairs(redis.call('KEYS', '*')) do " + damage.lua + " end return 'done'",
                        "0"))
                .isEqualTo("done");

        nodes.forEach(node -> assertThat(find(node, 1)).isEqualTo("1:v1"));
        assertThat(loadsOf(1)).isEqualTo(2);
        assertSharing(nodes);
        assertThat(logs.lines()).isEmpty();
    }

    @Test
    void aGenerationLostToMaxmemoryKillsItsEntriesAndRevivesNone() {
        Node node = products(redis.properties()).properties(NO_COPIES).start();
        find(node, 1);
        find(node, 2);
        database.write(1L);
        node.cache("products").clear();
        find(node, 3);
        database.write(3L);

        loseToMaxmemory(key("g:cache:\"products\""));
        awaitState(ConnectionState.UP, List.of(node));

        assertThat(redis.cli("EXISTS", entry(1), entry(3))).isEqualTo("2");
        assertThat(node.cache("products").contains(3)).isFalse();
        assertThat(find(node, 2)).isEqualTo("2:v1");
        assertThat(find(node, 1)).isEqualTo("1:v2");
        assertThat(find(node, 3)).isEqualTo("3:v2");
        assertThat(database.loads()).isEqualTo(6);
    }

    /** Under a volatile policy Redis may take only keys that expire, so the entries are made to last. */
    private void loseToMaxmemory(String generation) {
        List.of(1, 2, 3).forEach(id -> redis.cli("PERSIST", entry(id)));

        redis.cli("CONFIG", "SET", "maxmemory-policy", "volatile-random", "maxmemory", "1");
        await("Redis evicts the generation")
                .until(() -> redis.cli("EXISTS", generation).equals("0"));
        redis.cli("CONFIG", "SET", "maxmemory", "0");
    }
}

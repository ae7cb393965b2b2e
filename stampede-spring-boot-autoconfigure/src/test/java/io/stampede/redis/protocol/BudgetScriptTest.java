package io.stampede.redis.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.testing.RedisServer;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Redis gives a score to Lua as text, and Dragonfly as a number. */
class BudgetScriptTest {

    private static final String SCORES_AS_NUMBERS = """
            local real = redis
            local function converting(run)
              return function(command, ...)
                local result = run(command, ...)
                return command == 'ZSCORE' and type(result) == 'string' and tonumber(result) or result
              end
            end
            local redis = { call = converting(real.call), pcall = converting(real.pcall) }
            """;

    private static final String QUOTA = "app:{0}:u:db:quota";

    @AutoClose
    private final RedisServer redis = RedisServer.start();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLedgerWithARateBeginsAnewOnlyIfItsQuotaIsLostOrDamaged(boolean scoresAsNumbers) {
        String script = (scoresAsNumbers ? SCORES_AS_NUMBERS : "") + new String(Script.BUDGET.source(), UTF_8);

        assertThat(turn(script, 1, "")).containsExactly("a1", "1");
        assertThat(turn(script, 2, "a1")).containsExactly("a1", "1");
        redis.cli("DEL", QUOTA);
        assertThat(turn(script, 3, "a1")).containsExactly("a3", "0");
        redis.cli("SET", QUOTA, "garbage");
        assertThat(turn(script, 4, "a3")).containsExactly("a4", "0");
    }

    /** Asks for one permit, and returns the ledger's epoch and the number of permits granted. */
    private List<String> turn(String script, int turn, String knownEpoch) {
        long minute = 60_000_000;
        Command command = new Command(Script.BUDGET, 0)
                .key("app:{0}:u:db")
                .touching("u:db:quota")
                .with(Long.MAX_VALUE, "db", "node", turn, knownEpoch, "a" + turn, minute, minute)
                .with(4, 100, minute, 0, 1, "1", 0, turn)
                .keeping(3_600_000);
        List<String> words = new ArrayList<>(List.of("EVAL", script, "2"));
        for (byte[] word : command.keysAndArguments()) {
            words.add(new String(word, UTF_8));
        }
        return redis.cli(words.toArray(String[]::new)).lines().skip(1).limit(2).toList();
    }
}

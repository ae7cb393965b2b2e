package io.stampede.monitor.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.StampedeSafe;
import io.stampede.fixture.ManualTime;
import io.stampede.fixture.Node;
import io.stampede.monitor.advice.Recommendation;
import io.stampede.monitor.advice.Recommendation.Code;
import io.stampede.monitor.changes.RefreshChecker;
import io.stampede.testing.Slow;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.JdbcTemplateAutoConfiguration;
import org.springframework.jdbc.core.JdbcTemplate;

@Slow
class TableReportTest extends OperatorTest {

    private static final String ON = "stampede.caches.sums.evict-on-write=true";
    private static final String BOTH = "select price.n + stock.n from price, stock";

    static class Sums {
        @Autowired
        JdbcTemplate jdbc;

        @StampedeSafe(name = "sums", ttl = "5s", tags = "'sums'")
        public long of(String sql) {
            return jdbc.queryForObject(sql, Long.class);
        }
    }

    private Node start(String... properties) {
        Node node = watched(app(Sums.class, ManualTime.class))
                .autoConfigured(DataSourceAutoConfiguration.class, JdbcTemplateAutoConfiguration.class)
                .properties("spring.datasource.url=jdbc:h2:mem:" + UUID.randomUUID())
                .properties(properties)
                .start();
        node.bean(JdbcTemplate.class)
                .execute("create table price (n int) as values (0); create table stock (n int) as values (0)");
        return node;
    }

    /** Each second has so many reads, and a write of the stock if its number can be divided by {@code writeEvery}. */
    private static List<Recommendation> run(Node node, int reads, int writeEvery) {
        for (int second = 1; second <= 50; second++) {
            for (int read = 0; read < reads; read++) {
                node.bean(Sums.class).of(BOTH);
            }
            if (second % writeEvery == 0) {
                node.bean(JdbcTemplate.class).update("update stock set n = n + 1");
            }
            node.bean(RefreshChecker.class).run();
            pass(node, 1);
        }
        return report(node, "sums").advice();
    }

    @Test
    void namesTheTableThatIsWrittenTooOften() {
        Node node = start(ON);

        assertThat(run(node, 1, 1))
                .filteredOn(advice -> advice.code() == Code.TABLE_WRITTEN_OFTEN)
                .singleElement()
                .satisfies(advice -> assertThat(advice.message()).contains("evicts it most is stock"));
        assertThat(report(node, "sums").tables())
                .containsExactly(new CacheReport.TableReport("stock", 50), new CacheReport.TableReport("price", 0));
    }

    @Test
    void theSameWritesAreNoProblemIfMostReadsStillHit() {
        assertThat(run(start(ON), 10, 1)).extracting(Recommendation::code).doesNotContain(Code.TABLE_WRITTEN_OFTEN);
    }

    @Test
    void saysWhenALoadsTablesAreUnknown() {
        Node node = start(ON);
        node.bean(Sums.class).of(BOTH);
        assertThat(report(node, "sums").advice()).isEmpty();

        node.bean(Sums.class).of("select 1");

        assertThat(report(node, "sums").advice())
                .extracting(Recommendation::code)
                .containsExactly(Code.TABLES_UNKNOWN);
    }

    @Test
    void thePropertyThatIsOfferedForAForgottenEvictionCuresIt() {
        Recommendation advice = run(start(), 10, 17).stream()
                .filter(each -> each.code() == Code.CHANGED_WITHOUT_EVICTION)
                .findFirst()
                .orElseThrow();

        assertThat(run(start(advice.property() + "=" + advice.value()), 10, 17))
                .extracting(Recommendation::code)
                .doesNotContain(Code.CHANGED_WITHOUT_EVICTION);
    }
}

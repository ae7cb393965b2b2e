package io.stampede.aspects;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.annotation.Timed;
import io.micrometer.core.aop.TimedAspect;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.annotation.Observed;
import io.micrometer.observation.aop.ObservedAspect;
import io.stampede.Mode;
import io.stampede.StampedeEvict;
import io.stampede.StampedeSafe;
import io.stampede.fixture.App;
import io.stampede.fixture.Database;
import io.stampede.fixture.EveryMode;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.fixture.Tenant;
import io.stampede.testing.Slow;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import javax.sql.DataSource;
import org.aspectj.lang.ProceedingJoinPoint;
import org.aspectj.lang.annotation.Around;
import org.aspectj.lang.annotation.Aspect;
import org.aspectj.lang.annotation.Before;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration;
import org.springframework.boot.jdbc.autoconfigure.DataSourceTransactionManagerAutoConfiguration;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.transaction.autoconfigure.TransactionAutoConfiguration;
import org.springframework.core.annotation.Order;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** An application's own permission aspect, with a late order and with none. */
@Slow
@ExtendWith(OutputCaptureExtension.class)
class GuardTest extends FleetTest {

    private final AtomicInteger transactions = new AtomicInteger();

    /** Whether the guard rolls the transaction back after the method has returned. */
    private final AtomicBoolean rollsBack = new AtomicBoolean();

    private Node start(App app) {
        Node node = app.with(Documents.class)
                .bean(AtomicBoolean.class, rollsBack)
                .autoConfigured(
                        DataSourceAutoConfiguration.class,
                        DataSourceTransactionManagerAutoConfiguration.class,
                        TransactionAutoConfiguration.class)
                .start();
        node.bean(AbstractPlatformTransactionManager.class).addListener(new TransactionExecutionListener() {
            @Override
            public void beforeBegin(TransactionExecution transaction) {
                transactions.incrementAndGet();
            }
        });
        return node;
    }

    private static String asAdmin(IntFunction<String> find) {
        return Tenant.as("admin", () -> find.apply(1));
    }

    @ParameterizedTest
    @ValueSource(classes = {FirstGuard.class, LateGuard.class, UnorderedGuard.class})
    void aGuardRunsOnHitsAndEvictionsStillWork(Class<?> guard) {
        Documents documents = start(app(guard)).bean(Documents.class);

        for (IntFunction<String> find : List.<IntFunction<String>>of(documents::plain, documents::transactional)) {
            assertThat(List.of(asAdmin(find), asAdmin(find))).containsOnly("1:v1");
            assertThatExceptionOfType(SecurityException.class).isThrownBy(() -> find.apply(1));
        }
        assertThat(database.loads()).isEqualTo(2);

        assertThatExceptionOfType(SecurityException.class).isThrownBy(() -> documents.update(1));
        Tenant.run("admin", () -> documents.update(1));
        assertThat(asAdmin(documents::transactional)).isEqualTo("1:v2");
    }

    @Test
    void aHitOpensATransactionOnlyWhereAnAspectOfThatMethodRunsInsideIt(CapturedOutput log) {
        Documents ordered = start(app(LateGuard.class)).bean(Documents.class);
        Documents unordered = start(app(UnorderedGuard.class)).bean(Documents.class);

        for (IntFunction<String> find : List.<IntFunction<String>>of(ordered::transactional, unordered::unguarded)) {
            asAdmin(find);
            asAdmin(find);
            assertThat(transactions.getAndSet(0)).isOne();
        }
        assertThat(log.getOut()).doesNotContain("opens a transaction");

        asAdmin(unordered::transactional);
        asAdmin(unordered::transactional);
        assertThat(transactions).hasValue(2);
        assertThat(log.getOut()).containsOnlyOnce("Documents.transactional opens a transaction");
    }

    @EveryMode
    void insideItsOwnTransactionALoadIsSharedButOnlyOnceCommitted(Mode mode) {
        Documents documents = start(app(mode, UnorderedGuard.class)).bean(Documents.class);
        rollsBack.set(true);
        assertThat(asAdmin(documents::transactional)).isEqualTo("1:v1");
        rollsBack.set(false);
        database.write(1);

        Gate gate = database.holdNext();
        Caller<String> leader = call(() -> asAdmin(documents::transactional));
        gate.awaitArrival();
        List<Caller<String>> joiners = callers(5, i -> asAdmin(documents::transactional));
        joiners.forEach(Caller::awaitWaiting);
        gate.open();

        assertThat(leader.get()).isEqualTo("1:v2");
        assertThat(results(joiners)).containsOnly("1:v2");
        assertThat(asAdmin(documents::transactional)).isEqualTo("1:v2");
        assertThat(database.loads()).isEqualTo(2);
    }

    @EveryMode
    void aMethodThatJoinsItsCallersTransactionHitsWhatItHasLoadedThere(Mode mode) {
        Node node = start(app(mode, UnorderedGuard.class));
        Documents documents = node.bean(Documents.class);

        List<String> found = new TransactionTemplate(node.bean(AbstractPlatformTransactionManager.class))
                .execute(status -> List.of(asAdmin(documents::transactional), asAdmin(documents::transactional)));

        assertThat(found).containsOnly("1:v1");
        assertThat(database.loads()).isOne();
    }

    @Test
    void aBackgroundRefreshInsideItsOwnTransactionIsStoredOnlyIfThatCommits() {
        Node node = start(app(UnorderedGuard.class, Tenant.Decorator.class)
                .properties("stampede.defaults.stale-while-revalidate=1h"));
        Documents documents = node.bean(Documents.class);
        asAdmin(documents::transactional);
        database.write(1);
        node.cache("documents").expire(1);

        rollsBack.set(true);
        asAdmin(documents::transactional);
        await().until(() -> node.engine("documents").flights() == 0);
        assertThat(database.loads()).isEqualTo(2);
        database.write(1);
        rollsBack.set(false);

        assertThat(await().until(() -> asAdmin(documents::transactional), value -> !value.equals("1:v1")))
                .isEqualTo("1:v3");
    }

    @EveryMode
    void aGuardThatStopsABackgroundRefreshSendsRefreshesBackToCallers(Mode mode) {
        Node node = start(app(mode, LateGuard.class).properties("stampede.defaults.stale-while-revalidate=1h"));
        Documents documents = node.bean(Documents.class);
        asAdmin(documents::transactional);
        database.write(1);
        node.cache("documents").expire(1);

        assertThat(asAdmin(documents::transactional)).isEqualTo("1:v1");
        await().until(() -> node.engine("documents").flights() == 0);

        assertThat(node.engine("documents").backgroundDisabledReason()).contains("SecurityException");
        assertThat(asAdmin(documents::transactional)).isEqualTo("1:v2");
        assertThat(database.loads()).isEqualTo(2);
    }

    @Test
    void anExplicitOrderKeepsLaterAspectsInsideTheCache() {
        Documents inside =
                start(app(LateGuard.class).properties("stampede.order=1000")).bean(Documents.class);
        Documents outside =
                start(app(LateGuard.class).properties("stampede.order=3000")).bean(Documents.class);
        asAdmin(inside::plain);
        asAdmin(outside::plain);

        assertThat(inside.plain(1)).isEqualTo("1:v1");
        assertThatExceptionOfType(SecurityException.class).isThrownBy(() -> outside.plain(1));
    }

    @Test
    void anOldValueThatHidesAFailureDoesNotCommitWhatTheMethodWroteBeforeIt() {
        Node node = start(app(UnorderedGuard.class).properties("stampede.defaults.stale-if-error=1h"));
        Documents documents = node.bean(Documents.class);
        JdbcTemplate jdbc = new JdbcTemplate(node.bean(DataSource.class));
        jdbc.execute("create table visits (id int)");
        for (int id : List.of(1, 2)) {
            asAdmin(ignored -> documents.visit(id));
            node.cache("visits").expire(id);
        }
        database.failsWith(() -> new IllegalStateException("down"));

        assertThat(asAdmin(documents::visit)).isEqualTo("1:v1");
        assertThat(jdbc.queryForList("select id from visits", Integer.class)).containsExactly(1, 2);

        TransactionTemplate callers = new TransactionTemplate(node.bean(AbstractPlatformTransactionManager.class));
        assertThatExceptionOfType(IllegalStateException.class)
                .isThrownBy(() -> callers.execute(status -> asAdmin(ignored -> documents.visit(2))))
                .withMessage("down");
        assertThat(jdbc.queryForList("select id from visits", Integer.class)).containsExactly(1, 2);
    }

    @Test
    void micrometersAspectsSeeHitsWithoutDrawingTheCacheIntoTheTransaction(CapturedOutput log) {
        MeterRegistry meters = new SimpleMeterRegistry();
        ObservationRegistry observations = ObservationRegistry.create();
        AtomicInteger observed = new AtomicInteger();
        observations.observationConfig().observationPredicate((name, context) -> observed.incrementAndGet() > 0);
        observations.observationConfig().observationHandler(context -> true);
        Documents documents = start(app().bean(TimedAspect.class, new TimedAspect(meters))
                        .bean(ObservedAspect.class, new ObservedAspect(observations)))
                .bean(Documents.class);

        assertThat(List.of(documents.measured(1), documents.measured(1))).containsOnly("1:v1");

        assertThat(transactions).hasValue(1);
        assertThat(meters.get("timed").timer().count()).isEqualTo(2);
        assertThat(observed).hasValue(2);
        assertThat(log.getOut()).doesNotContain("opens a transaction");
    }

    @Retention(RetentionPolicy.RUNTIME)
    @interface Only {
        String value();
    }

    @Aspect
    static class UnorderedGuard {
        @Autowired
        AtomicBoolean rollsBack;

        @Around("@annotation(only)")
        Object check(ProceedingJoinPoint call, Only only) throws Throwable {
            if (!only.value().equals(Tenant.name())) {
                throw new SecurityException();
            }
            Object result = call.proceed();
            if (rollsBack.get()) {
                TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
            }
            return result;
        }
    }

    @Aspect
    @Order(2000)
    static class LateGuard extends Guard {}

    @Aspect
    @Order(Integer.MIN_VALUE)
    static class FirstGuard extends Guard {}

    abstract static class Guard {
        @Before("@annotation(only)")
        void check(Only only) {
            if (!only.value().equals(Tenant.name())) {
                throw new SecurityException();
            }
        }
    }

    static class Documents {
        @Autowired
        Database database;

        @Autowired
        DataSource dataSource;

        @Only("admin")
        @Transactional
        @StampedeSafe(name = "visits", ttl = "10m")
        public String visit(int id) {
            new JdbcTemplate(dataSource).update("insert into visits values (?)", id);
            return database.read(id);
        }

        @Timed("timed")
        @Observed(name = "observed")
        @Transactional
        @StampedeSafe(ttl = "10m")
        public String measured(int id) {
            assertThat(TransactionAspectSupport.currentTransactionStatus().isNewTransaction())
                    .isTrue();
            return database.read(id);
        }

        @Only("admin")
        @StampedeSafe(ttl = "10m")
        public String plain(int id) {
            return database.read(id);
        }

        @Only("admin")
        @Transactional
        @StampedeSafe(name = "documents", ttl = "10m")
        public String transactional(int id) {
            return database.read(id);
        }

        @Transactional
        @StampedeSafe(ttl = "10m")
        public String unguarded(int id) {
            return database.read(id);
        }

        @Only("admin")
        @Transactional
        @StampedeEvict(name = "documents")
        public void update(int id) {
            database.write(id);
        }
    }
}

package io.stampede.hibernate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.awaitility.Awaitility.await;

import io.stampede.KeyScope;
import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.StampedeSafe;
import io.stampede.core.policy.SetupException;
import io.stampede.fixture.App;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Gate;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.StatelessSession;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.TenantId;
import org.hibernate.context.spi.CurrentTenantIdentifierResolver;
import org.hibernate.engine.spi.SessionFactoryImplementor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.TaskDecorator;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.hibernate.HibernateTransactionManager;
import org.springframework.orm.jpa.hibernate.LocalSessionFactoryBean;
import org.springframework.orm.jpa.hibernate.SharedSessionCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Hibernate with tenants, with filters, and without JPA's factory bean. */
@Slow
@ExtendWith(OutputCaptureExtension.class)
class HibernateSetUpTest extends FleetTest {

    private static final ThreadLocal<String> TENANT = ThreadLocal.withInitial(() -> "nobody");

    @Entity(name = "Memo")
    @FilterDef(name = "visible", defaultCondition = "hidden = false")
    @Filter(name = "visible")
    @FilterDef(name = "always", defaultCondition = "id > 0", autoEnabled = true)
    @Filter(name = "always")
    static class Memo {
        @Id
        long id;

        String text;
        boolean hidden;
    }

    @Entity(name = "TenantsMemo")
    static class TenantsMemo {
        @Id
        long id;

        @TenantId
        String tenant;
    }

    public static class Tenants implements CurrentTenantIdentifierResolver<String> {
        @Override
        public String resolveCurrentTenantIdentifier() {
            return TENANT.get();
        }

        @Override
        public boolean validateExistingCurrentSessions() {
            return false;
        }
    }

    static class Memos {
        @Autowired
        EntityManagerFactory factory;

        List<Long> query(String entity) {
            return SharedEntityManagerCreator.createSharedEntityManager(factory)
                    .createQuery("select id from " + entity + " order by id", Long.class)
                    .getResultList();
        }

        @StampedeSafe(name = "memos", ttl = "1h")
        public List<Long> ids(String entity) {
            return query(entity);
        }

        @Cacheable("adopted")
        public List<Long> adopted(String entity) {
            return query(entity);
        }

        @StampedeSafe(name = "later", ttl = "1h")
        public CompletableFuture<List<Long>> later(String entity) {
            return CompletableFuture.completedFuture(query(entity));
        }
    }

    private static boolean hasTenant() {
        return !TENANT.get().equals("nobody");
    }

    /** The lines of the message for a resolver that is no bean. */
    static class ScopeFromFactory {
        @Bean
        KeyScope tenantScope(EntityManagerFactory factory) {
            var tenants = factory.unwrap(SessionFactoryImplementor.class).getCurrentTenantIdentifierResolver();
            return () -> hasTenant() ? tenants.resolveCurrentTenantIdentifier().toString() : null;
        }
    }

    static class ScopeFromBean {
        @Bean
        KeyScope tenantScope(CurrentTenantIdentifierResolver<?> tenants) {
            return () -> hasTenant() ? tenants.resolveCurrentTenantIdentifier().toString() : null;
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"bean", "class name", "instance", "built in the background", "lazy session factory"})
    void hibernatesTenantNeedsAKeyScope(String given) {
        assertThatExceptionOfType(SetupException.class)
                .isThrownBy(withTenants(given).with(Memos.class)::start)
                .withMessageContainingAll(
                        Tenants.class.getName(),
                        "[later, memos]",
                        given.equals("bean")
                                ? "@Bean KeyScope tenantScope(CurrentTenantIdentifierResolver<?> tenants) {\n"
                                : "@Bean KeyScope tenantScope(EntityManagerFactory factory) {\n",
                        "return () -> hasTenant() ? tenants.resolveCurrentTenantIdentifier().toString() : null;",
                        "removes a key only from the entries that were made without a tenant",
                        "scoped=false");
    }

    @ParameterizedTest
    @ValueSource(strings = {"bean", "class name"})
    void theLinesOfTheMessageKeepTenantsApart(String given) {
        Node node = withTenants(given)
                .with(Memos.class, given.equals("bean") ? ScopeFromBean.class : ScopeFromFactory.class)
                .start();
        Memos memos = node.bean(Memos.class);
        sql("insert into TenantsMemo (id, tenant) values (1, 'a'), (2, 'b')");

        assertThat(as("a", () -> memos.ids("TenantsMemo"))).containsExactly(1L);
        assertThat(as("b", () -> memos.ids("TenantsMemo"))).containsExactly(2L);

        sql("insert into TenantsMemo (id, tenant) values (3, 'a')");
        node.cache("memos").clear();

        assertThat(as("a", () -> memos.ids("TenantsMemo"))).containsExactly(1L, 3L);
    }

    @EnableCaching
    static class SpringsOwn {
        @Bean
        CacheManager cacheManager() {
            return new ConcurrentMapCacheManager();
        }

        @Bean
        Counter counter() {
            return new Counter();
        }
    }

    static class Counter {
        private int calls;

        @Cacheable("counts")
        public int next() {
            return ++calls;
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void springsOwnCachesNeedNoKeyScope(boolean adopted) {
        Counter counter = withTenants("bean")
                .with(SpringsOwn.class)
                .properties(adopted ? new String[] {"stampede.caches.counts.adopt=true"} : new String[0])
                .start()
                .bean(Counter.class);

        assertThat(List.of(counter.next(), counter.next())).containsExactly(1, 1);
    }

    interface Names {
        String name();
    }

    static class CachedNames implements Names {
        @Override
        @StampedeSafe(name = "names", ttl = "1h")
        public String name() {
            return TENANT.get();
        }
    }

    static class HiddenUntilUsed {
        @Bean
        @Lazy
        Names names() {
            return new CachedNames();
        }
    }

    @Test
    void aCacheThatAppearsAfterStartUpRefusesItsCalls() {
        Names names = app(Tenants.class, HiddenUntilUsed.class).start().bean(Names.class);

        assertThatIllegalStateException().isThrownBy(names::name).withMessageContainingAll("KeyScope", "[names]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"memos", "programmatic", "adopted"})
    void aRefreshForACallerWithAFilterNeverStoresUnfilteredRows(String cache) {
        Node node = withMemos(
                app(Mode.LOCAL).with(SpringsOwn.class),
                "stampede.caches.programmatic.programmatic=true",
                "stampede.caches.adopted.adopt=true",
                "stampede.defaults.ttl=" + (cache.equals("adopted") ? "200ms" : "1h"),
                "stampede.defaults.stale-while-revalidate=1h");
        Memos memos = node.bean(Memos.class);
        Supplier<List<Long>> read = () -> switch (cache) {
            case "memos" -> memos.ids("Memo");
            case "adopted" -> memos.adopted("Memo");
            default -> node.cache(cache).get("Memo", () -> memos.query("Memo"));
        };
        assertThat(inSession(node, true, read)).containsExactly(1L);

        sql("insert into Memo (id, hidden) values (3, false)");
        if (!cache.equals("adopted")) {
            node.cache(cache).expire("Memo");
        }

        assertThat(await().until(() -> inSession(node, true, read), ids -> ids.contains(3L)))
                .containsExactly(1L, 3L);
        assertThat(node.engine(cache).backgroundDisabledReason()).contains("filters [visible]");
    }

    @Test
    void aCallWithAFilterIsNotKeptWarm(CapturedOutput log) {
        Node node = withMemos(app(Mode.LOCAL), "stampede.caches.memos.keep-warm=1h");

        assertThat(inSession(node, true, () -> node.bean(Memos.class).ids("Memo")))
                .containsExactly(1L);

        assertThat(log.getAll()).containsPattern("cannot be kept warm.*filters \\[visible]");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFutureThatWaitsForAPermitStartsWithItsCallersFilter(boolean decorated) {
        Node node = withMemos(
                decorated ? app(Mode.LOCAL).with(CarryTenant.class) : app(Mode.LOCAL),
                "stampede.upstreams.db.concurrency=1",
                "stampede.defaults.upstream=db");
        Gate gate = new Gate();
        Caller<String> holder = call(() -> node.cache("memos").get("other", () -> {
            gate.pass();
            return "";
        }));
        gate.awaitArrival();

        Caller<List<Long>> filtered = call(() ->
                inSession(node, true, () -> node.bean(Memos.class).later("Memo").join()));
        filtered.awaitWaiting();
        gate.open();

        assertThat(filtered.get()).containsExactly(1L);
        assertThat(holder.get()).isEmpty();
    }

    static class CarryTenant implements TaskDecorator {
        @Override
        public Runnable decorate(Runnable task) {
            String tenant = TENANT.get();
            return () -> as(tenant, () -> {
                task.run();
                return tenant;
            });
        }
    }

    @Test
    void theFiltersThatEverySessionHasKeepNoRefreshFromTheBackground() {
        Node node = withTenants("bean")
                .with(Memos.class, ScopeFromBean.class, CarryTenant.class)
                .properties("stampede.caches.memos.stale-while-revalidate=1h")
                .start();
        Supplier<List<Long>> read = () -> as(
                "a", () -> inSession(node, false, () -> node.bean(Memos.class).ids("TenantsMemo")));
        assertThat(read.get()).isEmpty();

        sql("insert into TenantsMemo (id, tenant) values (1, 'a'), (2, 'b')");
        as("a", () -> {
            node.cache("memos").expire("TenantsMemo");
            return "";
        });

        await().until(read::get, List.of(1L)::equals);
        assertThat(node.engine("memos").backgroundDisabledReason()).isNull();
    }

    @Test
    void aReadOnlyTransactionOfASessionFactoryStoresWhatItHasNotChanged() {
        Node node = withSessionFactory(true);
        SessionFactory factory = node.bean(SessionFactory.class);
        StampedeCache cache = node.cache("texts");
        cache.evict("second");

        readOnly(node).executeWithoutResult(status -> {
            Memo memo = cache.get("first", () -> factory.getCurrentSession().find(Memo.class, 1L));
            cache.get("second", () -> memo.text);
            CompletableFuture.runAsync(() -> cache.evict("evicted")).join();
            cache.get("evicted", () -> memo.text);
            memo.text = "unsaved";
            cache.get("changed", () -> memo.text);
        });

        assertThat(List.of("first", "second", "evicted", "changed"))
                .filteredOn(cache::contains)
                .containsExactly("first", "second");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMissWorksBesideAStatelessSession(boolean hibernatesManager) {
        Node node = withSessionFactory(hibernatesManager);
        StatelessSession session = SharedSessionCreator.createSharedStatelessSession(node.bean(SessionFactory.class));
        AtomicInteger loads = new AtomicInteger();

        for (int i = 0; i < 2; i++) {
            readOnly(node).executeWithoutResult(status -> {
                assertThat(session.get(Memo.class, 2L).hidden).isTrue();
                Memo memo = node.cache("texts").get(1, () -> {
                    loads.incrementAndGet();
                    return session.get(Memo.class, 1L);
                });
                assertThat(memo.text).isEqualTo("one");
            });
        }

        assertThat(loads).hasValue(1);
    }

    private static TransactionTemplate readOnly(Node node) {
        TransactionTemplate template = new TransactionTemplate(node.bean(PlatformTransactionManager.class));
        template.setReadOnly(true);
        return template;
    }

    private static <T> T as(String tenant, Supplier<T> action) {
        TENANT.set(tenant);
        try {
            return action.get();
        } finally {
            TENANT.remove();
        }
    }

    /** Binds a session to this thread, as open-in-view does. */
    private static <T> T inSession(Node node, boolean filtered, Supplier<T> action) {
        EntityManagerFactory factory = node.bean(EntityManagerFactory.class);
        try (EntityManager manager = factory.createEntityManager()) {
            if (filtered) {
                manager.unwrap(Session.class).enableFilter("visible");
            }
            TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(manager));
            return action.get();
        } finally {
            TransactionSynchronizationManager.unbindResource(factory);
        }
    }

    private Node withMemos(App app, String... properties) {
        return filled(app.with(Memos.class)
                .properties(properties)
                .prepared(context -> context.registerBean(
                        LocalContainerEntityManagerFactoryBean.class, () -> jpaFactory(Memo.class.getName())))
                .start());
    }

    private Node withSessionFactory(boolean hibernatesManager) {
        DataSource source = dataSource();
        return filled(app(Mode.LOCAL)
                .properties("stampede.caches.texts.programmatic=true", "stampede.defaults.ttl=1h")
                .prepared(context -> {
                    context.registerBean(LocalSessionFactoryBean.class, () -> sessionFactory(source));
                    context.registerBean(
                            PlatformTransactionManager.class,
                            () -> hibernatesManager
                                    ? new HibernateTransactionManager(context.getBean(SessionFactory.class))
                                    : new DataSourceTransactionManager(source));
                })
                .start());
    }

    private Node filled(Node node) {
        sql("insert into Memo (id, text, hidden) values (1, 'one', false), (2, 'two', true)");
        return node;
    }

    private App withTenants(String given) {
        Tenants tenants = new Tenants();
        App app = app(Mode.LOCAL);
        if (given.equals("lazy session factory")) {
            LocalSessionFactoryBean factory = sessionFactory(dataSource());
            factory.setCurrentTenantIdentifierResolver(tenants);
            return app.prepared(context -> {
                context.registerBean(LocalSessionFactoryBean.class, () -> factory, bean -> bean.setLazyInit(true));
                context.addBeanFactoryPostProcessor(
                        beans -> beans.getBeanDefinition("memos").setLazyInit(true));
            });
        }
        LocalContainerEntityManagerFactoryBean factory = jpaFactory(Memo.class.getName(), TenantsMemo.class.getName());
        factory.getJpaPropertyMap()
                .put(
                        "hibernate.tenant_identifier_resolver",
                        given.equals("class name") ? Tenants.class.getName() : tenants);
        if (given.equals("built in the background")) {
            factory.setBootstrapExecutor(new SimpleAsyncTaskExecutor());
        }
        app.prepared(context -> context.registerBean(LocalContainerEntityManagerFactoryBean.class, () -> factory));
        return given.equals("bean") ? app.bean(Tenants.class, tenants) : app;
    }

    private LocalContainerEntityManagerFactoryBean jpaFactory(String... entities) {
        LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
        factory.setDataSource(dataSource());
        factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        factory.setManagedTypes(PersistenceManagedTypes.of(entities));
        factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create"));
        return factory;
    }

    private static LocalSessionFactoryBean sessionFactory(DataSource source) {
        LocalSessionFactoryBean factory = new LocalSessionFactoryBean();
        factory.setDataSource(source);
        factory.setAnnotatedClasses(Memo.class);
        factory.getHibernateProperties().put("hibernate.hbm2ddl.auto", "create");
        return factory;
    }

    private DataSource dataSource() {
        return new DriverManagerDataSource("jdbc:h2:mem:" + prefix + ";DB_CLOSE_DELAY=-1");
    }

    private void sql(String statement) {
        new JdbcTemplate(dataSource()).execute(statement);
    }
}

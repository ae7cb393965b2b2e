package io.stampede.untouched;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Stampede;
import io.stampede.StampedeCache;
import io.stampede.testing.Slow;
import jakarta.persistence.Access;
import jakarta.persistence.AccessType;
import jakarta.persistence.AttributeConverter;
import jakarta.persistence.Convert;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.hibernate.annotations.Immutable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.EntityManagerFactoryUtils;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.support.TransactionTemplate;

@Slow
class ReadOnlyEntitiesTest {

    private static final AtomicInteger conversions = new AtomicInteger();
    private static final AtomicInteger getterCalls = new AtomicInteger();

    @BeforeEach
    void reset() {
        conversions.set(0);
        getterCalls.set(0);
    }

    @ParameterizedTest
    @EnumSource
    void aQueryCallsAConverterOnlyToReadEachColumn(Setup setup) {
        application(setup)
                .run(context -> read(context, report -> {
                    assertThat(report.tags).containsExactly("a", "b");
                    assertThat(report.origin.places).containsExactly("c");
                    assertThat(conversions).hasValue(2);
                }));
    }

    @ParameterizedTest
    @EnumSource(names = {"PLAIN_SPRING", "STARTER_ONLY"})
    void nothingIsRecordedForAnApplicationThatDoesNotUseStampede(Setup setup) {
        application(setup)
                .run(context -> read(context, report -> assertThat(getterCalls).hasValue(0)));
    }

    @Test
    void aLoadIsStoredUnlessAConvertedValueHasBeenChanged() {
        application(Setup.WITH_A_CACHE).run(context -> {
            assertThat(isStoredAfter(context, report -> {})).isTrue();
            assertThat(isStoredAfter(context, report -> report.tags.add("x"))).isFalse();
            assertThat(isStoredAfter(context, report -> report.origin.places.add("x")))
                    .isFalse();
            assertThat(isStoredAfter(context, report -> report.teams.get("g").add("x")))
                    .isFalse();
            assertThat(isStoredAfter(context, report -> report.origin = null)).isFalse();
        });
    }

    @Test
    void anEntityThatCannotBeRecordedIsReadAndCountsAsChanged() {
        application(Setup.WITH_A_CACHE).run(context -> {
            StampedeCache cache = context.getBean(Stampede.class).cache(Setup.CACHE);
            Consumer<Report> load = report ->
                    assertThat(cache.<String>get("key", () -> "value")).isEqualTo("value");

            read(context, 2, load);

            assertThat(cache.contains("key")).isFalse();
        });
    }

    private static boolean isStoredAfter(ApplicationContext context, Consumer<Report> change) {
        StampedeCache cache = context.getBean(Stampede.class).cache(Setup.CACHE);
        String key = UUID.randomUUID().toString();
        read(context, change.andThen(report -> cache.get(key, () -> "value")));
        return cache.contains(key);
    }

    private static void read(ApplicationContext context, Consumer<Report> use) {
        read(context, 1, use);
    }

    private static void read(ApplicationContext context, long id, Consumer<Report> use) {
        EntityManagerFactory factory = context.getBean(EntityManagerFactory.class);
        TransactionTemplate readOnly = new TransactionTemplate(context.getBean(JpaTransactionManager.class));
        readOnly.setReadOnly(true);
        readOnly.executeWithoutResult(status -> {
            EntityManager manager = EntityManagerFactoryUtils.getTransactionalEntityManager(factory);
            use.accept(manager.createQuery("from Report where id = " + id, Report.class)
                    .getSingleResult());
        });
    }

    private static ApplicationContextRunner application(Setup setup) {
        LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
        factory.setDataSource(new DriverManagerDataSource("jdbc:h2:mem:;INIT=create view Report as"
                + " select * from (values (1, 'a,b', 'c', 'title', 'g'), (2, 'a', 'c', null, 'g'))"
                + " t(id, tags, places, title, teams)"));
        factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        factory.setManagedTypes(PersistenceManagedTypes.of(Report.class.getName()));
        factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "none"));
        return setup.runner()
                .withBean("entityManagerFactory", LocalContainerEntityManagerFactoryBean.class, () -> factory)
                .withBean(JpaTransactionManager.class, JpaTransactionManager::new);
    }

    @Entity(name = "Report")
    @Immutable
    static class Report {
        @Id
        long id;

        @Convert(converter = OneWay.class)
        List<String> tags;

        @Convert(converter = Nested.class)
        Map<String, List<String>> teams;

        @Embedded
        Origin origin;

        private transient String heading;

        @Access(AccessType.PROPERTY)
        String getTitle() {
            getterCalls.incrementAndGet();
            return heading.strip();
        }

        void setTitle(String title) {
            heading = title;
        }
    }

    @Embeddable
    static class Origin {
        @Convert(converter = OneWay.class)
        List<String> places;
    }

    static class Nested implements AttributeConverter<Map<String, List<String>>, String> {
        @Override
        public String convertToDatabaseColumn(Map<String, List<String>> teams) {
            return null;
        }

        @Override
        public Map<String, List<String>> convertToEntityAttribute(String column) {
            return Map.of(column, new ArrayList<>());
        }
    }

    static class OneWay implements AttributeConverter<List<String>, String> {
        @Override
        public String convertToDatabaseColumn(List<String> values) {
            throw new UnsupportedOperationException("A view is never written");
        }

        @Override
        public List<String> convertToEntityAttribute(String column) {
            conversions.incrementAndGet();
            return new ArrayList<>(List.of(column.split(",", -1)));
        }
    }
}

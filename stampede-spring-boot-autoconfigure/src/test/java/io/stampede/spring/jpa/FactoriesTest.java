package io.stampede.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.Mode;
import io.stampede.StampedeCache;
import io.stampede.core.concurrent.Time;
import io.stampede.fixture.FleetTest;
import io.stampede.fixture.Node;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.spring.jpa.Book.Author;
import io.stampede.spring.transaction.Usage;
import io.stampede.testing.Slow;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.EntityManagerHolder;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@Slow
class FactoriesTest extends FleetTest {

    private static final List<String> NAMES = List.of("first", "second");

    private final AtomicInteger initialized = new AtomicInteger();

    @Test
    void eachFactorysContextIsCheckedAndFetchesItsOwnRelations() {
        Node node = app(Mode.LOCAL)
                .properties("stampede.caches.authors.programmatic=true", "stampede.defaults.ttl=1h")
                .prepared(context -> NAMES.forEach(name ->
                        context.registerBean(name, LocalContainerEntityManagerFactoryBean.class, () -> factory(name))))
                .start();
        StampedeCache cache = node.cache("authors");
        List<EntityManager> managers =
                NAMES.stream().map(name -> open(node, name)).toList();
        try {
            for (EntityManager manager : managers) {
                String name = NAMES.get(managers.indexOf(manager));
                Author author = manager.find(Author.class, 1L);
                author.setName("unsaved");
                cache.get(name, () -> author);
                assertThat(cache.contains(name)).isFalse();

                author.setName("pupil");
                cache.get(name, () -> author);
                Author hit = cache.get(name, () -> null);

                assertThat(hit.getTeacher().getName()).isEqualTo(name);
            }
        } finally {
            NAMES.forEach(name -> TransactionSynchronizationManager.unbindResource(
                    node.context().getBean(name)));
            managers.forEach(EntityManager::close);
        }
        assertThat(initialized).as("calls of the application's own initializer").hasValue(2);
    }

    @Test
    void aHitFetchesWithoutAContextIfHibernateIsSetUpForThat() {
        LocalContainerEntityManagerFactoryBean permissive = factory("permissive");
        permissive.getJpaPropertyMap().put("hibernate.enable_lazy_load_no_trans", "true");
        Node node = app(Mode.LOCAL)
                .properties("stampede.caches.books.programmatic=true", "stampede.defaults.ttl=1h")
                .prepared(
                        context -> context.registerBean(LocalContainerEntityManagerFactoryBean.class, () -> permissive))
                .start();
        Book book = new Book();
        book.author = new Author("Ann", null);
        book.add("one");
        try (EntityManager manager = node.bean(EntityManagerFactory.class).createEntityManager()) {
            manager.getTransaction().begin();
            manager.persist(book);
            manager.getTransaction().commit();
            manager.clear();
            node.cache("books").get(1, () -> manager.find(Book.class, book.id));
        }

        Book hit = node.cache("books").get(1, () -> null);

        assertThat(hit.author.getName()).isEqualTo("Ann");
        assertThat(hit.headings()).containsExactly("one");
    }

    @Test
    void springStillKeepsItsInitializerInTheFieldThatIsRead() {
        assertThat(EntityManagerInitializers.SPRINGS.add(factory("any"), manager -> {}))
                .isTrue();
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void withoutThatFieldTheApplicationsInitializerRunsAndTransactionsStillCache(CapturedOutput log) {
        Node node = app(Mode.LOCAL)
                .properties("stampede.caches.authors.programmatic=true", "stampede.defaults.ttl=1h")
                .prepared(context -> {
                    context.registerBean("only", LocalContainerEntityManagerFactoryBean.class, () -> factory("only"));
                    context.registerBean(
                            JpaTransactionManager.class,
                            () -> new JpaTransactionManager(context.getBean(EntityManagerFactory.class)));
                    context.addBeanFactoryPostProcessor(beans -> ((AbstractBeanDefinition)
                                    beans.getBeanDefinition("stampedeSessions"))
                            .setInstanceSupplier(() -> new Sessions(
                                    new EntityManagerInitializers("renamed"),
                                    () -> beans.getBean(Time.class),
                                    () -> beans.getBean(Usage.class),
                                    () -> beans.getBean(ValueCopier.class))));
                })
                .start();
        EntityManager manager =
                SharedEntityManagerCreator.createSharedEntityManager(node.bean(EntityManagerFactory.class));
        TransactionTemplate transaction = new TransactionTemplate(node.bean(JpaTransactionManager.class));
        transaction.executeWithoutResult(status -> manager.persist(new Author("Ann", null)));
        assertThat(log.getAll()).doesNotContain("cannot tell when");
        node.cache("authors").evict(1);

        transaction.setReadOnly(true);
        transaction.executeWithoutResult(status -> {
            Author author = manager.find(Author.class, 1L);
            node.cache("authors").get(1, author::getName);
        });

        assertThat(node.cache("authors").contains(1)).isTrue();
        assertThat(initialized).hasValue(2);
        assertThat(log.getAll()).containsOnlyOnce("cannot tell when 'only' opens a session");
    }

    /** Fills the database, and binds an empty context to this thread as open-in-view would. */
    private static EntityManager open(Node node, String name) {
        EntityManagerFactory factory = node.context().getBean(name, EntityManagerFactory.class);
        EntityManager manager = factory.createEntityManager();
        manager.getTransaction().begin();
        manager.persist(new Author("pupil", new Author(name, null)));
        manager.getTransaction().commit();
        manager.clear();
        TransactionSynchronizationManager.bindResource(factory, new EntityManagerHolder(manager));
        return manager;
    }

    private LocalContainerEntityManagerFactoryBean factory(String name) {
        LocalContainerEntityManagerFactoryBean factory = new LocalContainerEntityManagerFactoryBean();
        factory.setDataSource(new DriverManagerDataSource("jdbc:h2:mem:" + prefix + name + ";DB_CLOSE_DELAY=-1"));
        factory.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        factory.setPackagesToScan(Book.class.getPackageName());
        factory.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create"));
        factory.setEntityManagerInitializer(manager -> initialized.incrementAndGet());
        return factory;
    }
}

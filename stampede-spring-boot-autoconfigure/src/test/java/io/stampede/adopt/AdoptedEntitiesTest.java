package io.stampede.adopt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.stampede.Mode;
import io.stampede.fixture.Node;
import io.stampede.testing.Slow;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.EntityManagerFactory;
import jakarta.persistence.Id;
import jakarta.persistence.Version;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.springframework.cache.annotation.CacheConfig;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.data.jpa.repository.support.JpaRepositoryFactoryBean;
import org.springframework.data.repository.CrudRepository;
import org.springframework.data.repository.Repository;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

@Slow
class AdoptedEntitiesTest extends AdoptingTest {

    @Entity(name = "AdoptedNote")
    public static class Note {
        @Id
        public Long id = 1L;

        @Version
        Integer version;

        String text = "first";
    }

    @CacheConfig(cacheNames = "a")
    interface Notes extends Repository<Note, Long> {
        @Cacheable
        Optional<Note> findById(Long id);

        @CachePut(key = "#result.id")
        Note save(Note note);
    }

    @EnableTransactionManagement
    static class Persistence {
        @Bean
        LocalContainerEntityManagerFactoryBean entityManagerFactory(Environment environment) {
            LocalContainerEntityManagerFactoryBean bean = new LocalContainerEntityManagerFactoryBean();
            bean.setDataSource(new DriverManagerDataSource(
                    "jdbc:h2:mem:" + environment.getProperty("spring.application.name") + ";DB_CLOSE_DELAY=-1"));
            bean.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
            bean.setPackagesToScan(Note.class.getPackageName());
            bean.setJpaPropertyMap(Map.of("hibernate.hbm2ddl.auto", "create"));
            return bean;
        }

        @Bean
        JpaTransactionManager transactionManager(EntityManagerFactory factory) {
            return new JpaTransactionManager(factory);
        }

        @Bean
        JpaRepositoryFactoryBean<Notes, Note, Long> notes() {
            return new JpaRepositoryFactoryBean<>(Notes.class);
        }
    }

    @Transactional
    @CacheConfig(cacheNames = "a")
    static class Editor {
        private final EntityManager entities;

        Editor(EntityManagerFactory factory) {
            entities = SharedEntityManagerCreator.createSharedEntityManager(factory);
        }

        @CachePut(key = "#result.id")
        public Note edit(String text) {
            Note note = entities.find(Note.class, 1L);
            note.text = text;
            return note;
        }

        @CacheEvict(key = "1L")
        public void editAndThen(String text, Runnable afterCommit) {
            edit(text);
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    afterCommit.run();
                }
            });
        }

        @CacheEvict(key = "1L", beforeInvocation = true)
        public void fail() {
            throw new IllegalStateException();
        }
    }

    private Node node;
    private Notes notes;
    private Editor editor;

    private void start(Mode mode) {
        node = adopting(mode, Persistence.class, Editor.class).start();
        notes = node.bean(Notes.class);
        editor = node.bean(Editor.class);
        notes.save(new Note());
        assertThat(node.cache("a").contains(1)).isTrue();
    }

    private Note note() {
        return notes.findById(1L).orElseThrow();
    }

    @LocalAndLease
    void aPutStoresTheEntityAsItWasCommitted(Mode mode) {
        start(mode);
        editor.edit("second");

        assertThat(node.cache("a").contains(1)).isTrue();
        Note cached = note();
        assertThat(cached.text).isEqualTo("second");
        assertThat(cached.version).isOne();
        cached.text = "third";
        assertThat(note().text).isEqualTo("second");
        assertThat(notes.save(cached).version).isEqualTo(2);
    }

    @LocalAndLease
    void nobodySeesAPutThatIsNotCommitted(Mode mode) {
        start(mode);
        new TransactionTemplate(node.bean(PlatformTransactionManager.class)).executeWithoutResult(status -> {
            editor.edit("doubtful");
            assertThat(note().text).isEqualTo("doubtful");
            assertThat(call(this::note).get().text).isEqualTo("first");
            status.setRollbackOnly();
        });

        assertThat(note().text).isEqualTo("first");
    }

    @LocalAndLease
    void anEvictionFollowsTheCommitEvenIfACallbackThenFails(Mode mode) {
        start(mode);
        assertThatIllegalStateException()
                .isThrownBy(() -> editor.editAndThen("second", () -> {
                    throw new IllegalStateException(call(this::note).get().text);
                }))
                .withMessage("second");

        assertThat(note().text).isEqualTo("second");
    }

    @Test
    void anEarlyEvictionSurvivesARollback() {
        start(Mode.LOCAL);
        assertThatIllegalStateException().isThrownBy(editor::fail);

        assertThat(node.cache("a").contains(1)).isFalse();
    }

    @Cacheable("a")
    interface AllCached extends CrudRepository<Note, Long> {
        @Cacheable(cacheNames = "a", key = "'report'")
        @CacheEvict(cacheNames = "other", allEntries = true)
        default String report(Supplier<String> load) {
            return load.get();
        }
    }

    static class SecondRepository {
        @Bean
        JpaRepositoryFactoryBean<AllCached, Note, Long> allCached() {
            return new JpaRepositoryFactoryBean<>(AllCached.class);
        }
    }

    @Test
    void anAnnotationOnARepositoryDoesNotReachTheMethodsThatItInherits() {
        AllCached repository = adopting(Mode.LOCAL, Persistence.class, SecondRepository.class)
                .start()
                .bean(AllCached.class);
        assertThat(repository.count()).isZero();
        repository.save(new Note());

        assertThat(repository.count()).isOne();
    }

    @Test
    void springRunsOnlyTheOtherCachesOfARepositorysMethod() {
        node = adopting(Mode.LOCAL, Persistence.class, SecondRepository.class).start();
        AllCached repository = node.bean(AllCached.class);
        repository.report(() -> {
            node.cache("a").evict("report");
            return "evicted during its load";
        });

        assertThat(repository.report(() -> "new")).isEqualTo("new");
        assertThat(repository.report(() -> "missed")).isEqualTo("new");
    }
}

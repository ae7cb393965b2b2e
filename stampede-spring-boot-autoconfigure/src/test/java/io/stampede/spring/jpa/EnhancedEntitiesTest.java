package io.stampede.spring.jpa;

import static org.assertj.core.api.Assertions.assertThat;

import io.stampede.core.concurrent.SystemTime;
import io.stampede.objects.copy.CopyOnRead;
import io.stampede.objects.copy.CopyRule;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.testing.Slow;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.hibernate.Session;
import org.hibernate.SessionFactory;
import org.hibernate.boot.registry.BootstrapServiceRegistryBuilder;
import org.hibernate.bytecode.enhance.spi.DefaultEnhancementContext;
import org.hibernate.bytecode.internal.BytecodeProviderInitiator;
import org.hibernate.cfg.Configuration;
import org.hibernate.engine.spi.PersistentAttributeInterceptable;
import org.hibernate.engine.spi.SessionImplementor;
import org.junit.jupiter.api.Test;
import org.springframework.core.OverridingClassLoader;

@Slow
class EnhancedEntitiesTest {

    private final List<CopyRule> rules = new ArrayList<>();
    private final ValueCopier copier = new ValueCopier(() -> rules, () -> object -> false);

    @Test
    void anEnhancedEntityIsCopiedOnlyOnceItsAttributesAreFetched() throws Exception {
        rules.add(new EntityCopyRule(new Sessions(SystemTime::new, () -> () -> true, () -> copier), () -> copier));
        Class<?> type = new Enhancer().loadClass(Article.class.getName());
        Object saved = type.getConstructor().newInstance();
        try (SessionFactory factory = new Configuration(new BootstrapServiceRegistryBuilder()
                                .applyClassLoader(type.getClassLoader())
                                .build())
                        .addAnnotatedClass(type)
                        .setProperty("hibernate.connection.url", "jdbc:h2:mem:" + UUID.randomUUID())
                        .setProperty("hibernate.hbm2ddl.auto", "create")
                        .buildSessionFactory();
                Session session = factory.openSession()) {
            factory.inTransaction(writing -> writing.persist(saved));
            assertThat(copier.snapshot(session.getReference(type, 1L)).refusal())
                    .contains("not fully fetched");
            session.clear();
            Supplier<?> article = (Supplier<?>) session.find(type, 1L);
            assertThat(copier.snapshot(article).refusal()).contains("not fully fetched");

            assertThat(article.get()).isEqualTo("text");
            Object copy = CopyOnRead.open(copier.snapshot(article).content());

            assertThat(((Supplier<?>) copy).get()).isEqualTo("text");
            assertThat(((PersistentAttributeInterceptable) copy).$$_hibernate_getInterceptor())
                    .isNull();
            assertThat(UnsavedChanges.existIn((SessionImplementor) session)).isFalse();
        }
    }

    private static final class Enhancer extends OverridingClassLoader {

        Enhancer() {
            super(Article.class.getClassLoader());
        }

        @Override
        protected boolean isEligibleForOverriding(String name) {
            return name.equals(Article.class.getName());
        }

        @Override
        protected byte[] transformIfNecessary(String name, byte[] bytes) {
            return BytecodeProviderInitiator.buildDefaultBytecodeProvider()
                    .getEnhancer(new DefaultEnhancementContext())
                    .enhance(name, bytes);
        }
    }
}

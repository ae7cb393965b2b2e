package io.stampede.autoconfigure;

import io.stampede.core.concurrent.Time;
import io.stampede.objects.copy.CopyRule;
import io.stampede.objects.copy.ValueCopier;
import io.stampede.spring.context.LazyBean;
import io.stampede.spring.jpa.EntityCopyRule;
import io.stampede.spring.jpa.HibernateContexts;
import io.stampede.spring.jpa.HibernateTenants;
import io.stampede.spring.jpa.Sessions;
import io.stampede.spring.startup.TenantSource;
import io.stampede.spring.transaction.PersistenceContexts;
import io.stampede.spring.transaction.Usage;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Role;

/** Declares the beans that make JPA entities safe to cache, if the application has Hibernate. */
@Configuration(proxyBeanMethods = false)
@Conditional(OnEnabledCondition.class)
@ConditionalOnClass(name = {"org.hibernate.Session", "org.springframework.orm.jpa.EntityManagerHolder"})
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
class JpaConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Sessions stampedeSessions(
            ObjectProvider<Time> time, ObjectProvider<Usage> usage, ObjectProvider<ValueCopier> copier) {
        return new Sessions(
                new LazyBean<>(time::getObject), new LazyBean<>(usage::getObject), new LazyBean<>(copier::getObject));
    }

    @Bean
    TenantSource stampedeHibernateTenants() {
        return new HibernateTenants();
    }

    @Bean
    CopyRule stampedeEntityCopyRule(Sessions sessions, ObjectProvider<ValueCopier> copier) {
        return new EntityCopyRule(sessions, new LazyBean<>(copier::getObject));
    }

    @Bean
    PersistenceContexts stampedePersistenceContexts(Sessions sessions, ValueCopier copier) {
        return new HibernateContexts(sessions, copier);
    }
}

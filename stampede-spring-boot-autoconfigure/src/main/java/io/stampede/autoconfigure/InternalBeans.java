package io.stampede.autoconfigure;

import io.stampede.Stampede;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.core.type.MethodMetadata;

/**
 * Marks the beans that this package declares as synthetic, so that Spring's post-processors leave them alone. Otherwise a
 * pointcut such as {@code execution(* find*(..))} would match some, and start-up would fail because their classes are final.
 * The {@link Stampede} bean stays an ordinary one, which the application may advise or spy on.
 */
final class InternalBeans implements BeanFactoryPostProcessor {

    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        for (String name : beans.getBeanDefinitionNames()) {
            if (beans.getBeanDefinition(name) instanceof AbstractBeanDefinition definition
                    && definition instanceof AnnotatedBeanDefinition annotated
                    && isInternal(annotated)) {
                definition.setSynthetic(true);
            }
        }
    }

    private static boolean isInternal(AnnotatedBeanDefinition definition) {
        MethodMetadata method = definition.getFactoryMethodMetadata();
        return definition.getMetadata().getClassName().startsWith(InternalBeans.class.getPackageName() + ".")
                && (method == null || !method.getReturnTypeName().equals(Stampede.class.getName()));
    }
}

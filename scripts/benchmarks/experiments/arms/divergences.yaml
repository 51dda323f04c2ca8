# Arms for few-restaurant.yaml and few-resume.yaml. R-Drop with each divergence and weight, at equal steps.
plain: {}
sigmoid 0.1: {rdrop: {weight: 0.1}}
sigmoid 1: {rdrop: {weight: 1}}
sigmoid 4: {rdrop: {weight: 4}}
sigmoid 16: {rdrop: {weight: 16}}
softmax 0.1: {rdrop: {weight: 0.1, divergence: softmax}}
softmax 1: {rdrop: {weight: 1, divergence: softmax}}
softmax 4: {rdrop: {weight: 4, divergence: softmax}}
softmax 16: {rdrop: {weight: 16, divergence: softmax}}

# Published values, measured by the paper's authors on their private data. None is ours.
# hidden: the shapes that a name can mean, read as a depth and as a width.
source: Wang et al., Table 1
reference: >-
  Wang, Zhao, Tang and Sun, Educational and Non-educational Text Classification Based on
  Deep Gaussian Processes
values:
  - name: edu_1_50
    model: dgp
    hidden: [[2], [1]]
    train_fractions: [0.15, 0.3, 0.45, 0.6, 0.75]
    scores: {accuracy: [0.9225, 0.9308, 0.9333, 0.9352, 0.9395]}
    sd: [0.0114, 0.0135, 0.0106, 0.0066, 0.0079]
  - name: edu_2_50
    model: dgp
    hidden: [[2, 2], [2]]
    train_fractions: [0.15, 0.3, 0.45, 0.6, 0.75]
    scores: {accuracy: [0.9296, 0.9372, 0.9425, 0.9375, 0.9362]}
    sd: [0.0087, 0.0046, 0.0036, 0.0086, 0.0079]
  - name: edu_5_50
    model: dgp
    hidden: [[2, 2, 2, 2, 2], [5]]
    train_fractions: [0.15, 0.3, 0.45, 0.6, 0.75]
    scores: {accuracy: [0.9240, 0.9369, 0.9411, 0.9346, 0.9239]}
    sd: [0.0122, 0.0046, 0.0037, 0.0078, 0.0180]
  - name: edu_SGP_50
    model: sgp
    train_fractions: [0.15, 0.3, 0.45, 0.6, 0.75]
    scores: {accuracy: [0.9216, 0.9315, 0.9313, 0.9350, 0.9310]}
    sd: [0.0109, 0.0050, 0.0070, 0.0018, 0.0098]
  - name: edu_GPR
    model: gpr
    train_fractions: [0.15, 0.3, 0.45, 0.6, 0.75]
    scores: {accuracy: [0.9375, 0.9441, 0.9477, 0.9487, 0.9468]}
    sd: [0.0028, 0.0034, 0.0045, 0.0047, 0.0061]
